"""`dtp fit`: split, train, choose, set the threshold, and measure."""

from dataclasses import replace
from typing import Any

from dtp import __version__
from dtp.detector.fitting import Options
from dtp.detector.fitting.checks import giveaways, groups_in
from dtp.detector.fitting.model import Model, TableScorer
from dtp.detector.fitting.splits import Split, split_for_threshold
from dtp.detector.neyman_pearson import measure_promise
from dtp.detector.tables.drift import DriftCounts
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.source import listed
from dtp.losses.health import diagnose


def fit_model(data: Labelled, options: Options, delta: float) -> Model:
    groups, positive = groups_in(data), data.positive
    split = split_for_threshold(positive, groups, options.fpr, delta, options.seed, data.times)
    parts = {"training": split.train, "validation": split.validation, "held_out": split.held_out}
    data.check_parts({"held-out": split.held_out, "training": split.train})
    if options.method == "best":
        data.check_parts({"validation": split.validation})
    counted = groups.counted(positive)
    if data.groups is None:  # copies would only be learnt by heart
        split = split._replace(train=split.train[(counted | groups.placeholder)[split.train]])

    scorer: Any
    drift = DriftCounts()
    if data.source.holds_documents:
        from dtp.detector.fitting.documents import train_documents

        scorer, choice = train_documents(data, split, options)
        scores = scorer.scores(data.source, data.documents(split.held_out), drift)
    else:
        scorer, choice = _train_table(data, split, options)
        scores = scorer.scores(data.table.take(split.held_out), drift)

    held_out = positive[split.held_out], groups.take(split.held_out)
    threshold, report = measure_promise(scores, *held_out, options.fpr, delta)
    if leaks := giveaways(data, split.train[counted[split.train]]):
        report["warnings"].append(
            f"{listed(leaks)} alone {'gives' if len(leaks) == 1 else 'each give'} the label almost "
            "perfectly; what is known only after the label is a leak, and belongs in --drop"
        )
    if diagnose(scores) == "collapsed":
        report["warnings"].append("all rows get nearly the same score; add columns that differ")
    report["rows"] = {
        name: {"positives": int(positive[rows].sum()), "negatives": int((~positive[rows]).sum())}
        for name, rows in parts.items()
    }
    report |= choice | {"seed": options.seed, "version": __version__}
    return Model(scorer, threshold, list(data.source.missing), report, drift)


def _train_table(
    data: Labelled, split: Split, options: Options
) -> tuple[TableScorer, dict[str, Any]]:
    encoding = data.encoding(split.train)
    inputs = encoding.apply(data.table)
    # Imported late, so that a mistake in the file is reported before torch has loaded.
    from dtp.detector.fitting.methods import train_dense

    method = "cross_entropy" if options.method == "best" else options.method
    kept, report = train_dense(inputs, data.positive, split, replace(options, method=method))
    if options.method == "best":
        from dtp.detector.fitting.trees import add_trees  # after torch, as it explains

        inputs = inputs[:, encoding.for_trees]
        kept, report = add_trees(kept, inputs, data.positive, split, options)
    return TableScorer(encoding, kept.weights), report
