"""`dtp fit`: split, train, choose, set the threshold, and measure."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp import __version__
from dtp.detector.fitting import Options
from dtp.detector.fitting.checks import giveaways, groups_in, note_groups
from dtp.detector.fitting.model import Model, TableScorer
from dtp.detector.fitting.splits import Split, split_for_threshold
from dtp.detector.neyman_pearson import measure_promise
from dtp.detector.tables.drift import DriftCounts
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.source import listed
from dtp.losses.health import diagnose
from dtp.sampling import Rows


def fit_model(data: Labelled, options: Options, delta: float) -> Model:
    groups, positive = groups_in(data), data.positive
    note_groups(data, groups)
    split = split_for_threshold(
        positive, groups, options.fpr, delta, options.seed, times=data.times
    )
    data.check_parts({"held-out": split.held_out, "training": split.train})
    if options.method == "best":
        data.check_parts({"validation": split.validation})
    parts = {"training": split.train, "validation": split.validation, "held_out": split.held_out}
    parts = {name: rows[groups.take(rows).counted(positive[rows])] for name, rows in parts.items()}
    if data.groups is None:  # copies would only be learnt by heart
        placeholders = split.train[groups.placeholder[split.train]]
        split = replace(split, train=np.union1d(parts["training"], placeholders))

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
    report["warnings"] += _warnings(data, parts["training"], scores)
    report["rows"] = {name: _counts(positive[rows]) for name, rows in parts.items()}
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


def _counts(positive: NDArray[np.bool_]) -> dict[str, int]:
    return {"positives": int(positive.sum()), "negatives": int((~positive).sum())}


def _warnings(data: Labelled, training: Rows, scores: NDArray[np.float32]) -> list[str]:
    found = []
    if leaks := giveaways(data, training):
        found.append(
            f"{listed(leaks)} alone {'gives' if len(leaks) == 1 else 'each give'} the label almost "
            "perfectly; what is known only after the label is a leak, and belongs in --drop"
        )
    if diagnose(scores) == "collapsed":
        found.append(
            "the model gives all rows nearly the same score; add columns that tell the classes "
            "apart, or try another --method"
        )
    if data.times is not None:
        found.append(
            "with --time the held-out rows are the latest, not a random sample: the promise and "
            "the interval hold only while the future resembles that period"
        )
    return found
