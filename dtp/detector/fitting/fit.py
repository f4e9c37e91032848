"""`dtp fit`: split, train, choose, set the threshold, and measure."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp import __version__
from dtp.detector.fitting.checks import giveaways, groups_in, note_groups
from dtp.detector.fitting.model import Model
from dtp.detector.fitting.promise import measure_promise
from dtp.detector.fitting.scorers import Scorer, TableScorer
from dtp.detector.fitting.splits import split_for_threshold
from dtp.detector.tables.drift import DriftCounts
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.source import listed
from dtp.losses.health import diagnose
from dtp.sampling import Rows


def fit_model(
    data: Labelled, *, fpr: float, delta: float, method: str, seed: int, epochs: int | None
) -> Model:
    groups = groups_in(data)
    note_groups(data, groups)
    split = split_for_threshold(data.positive, groups, fpr, delta, seed, times=data.times)
    parts = {"training": split.train, "validation": split.validation, "held_out": split.held_out}
    data.check_parts({"held-out": split.held_out, "training": split.train})
    if method == "best":
        data.check_parts({"validation": split.validation})

    options: dict[str, Any] = {"method": method, "fpr": fpr, "seed": seed, "epochs": epochs}
    scorer: Scorer
    drift = DriftCounts()
    # Imported late, so that a mistake in the file is reported before torch has loaded.
    if data.source.holds_documents:
        from dtp.detector.fitting.documents import train_documents

        scorer, choice = train_documents(data, split, progress=True, **options)
        scores = scorer.scores(data.source, data.documents(split.held_out), drift)
    else:
        encoding = data.encoding(split.train)
        inputs = encoding.apply(data.table)
        from dtp.detector.fitting.dense_training import train_dense

        choice = train_dense(inputs, data.positive, split, progress=True, **options)
        scorer = TableScorer(encoding, choice.weights)
        scores = scorer.scores(data.table.take(split.held_out), drift)

    held_out = data.positive[split.held_out], groups.take(split.held_out)
    threshold, report = measure_promise(scores, *held_out, fpr, delta)
    counted = {
        name: rows[groups.take(rows).counted(data.positive[rows])] for name, rows in parts.items()
    }
    report["warnings"] += _warnings(data, counted["training"], scores)
    report |= {
        "method": choice.method,
        "comparison": [asdict(trial) for trial in choice.trials],
        "deciding_fpr": choice.deciding_fpr,
        "rows": {name: _counts(data.positive[rows]) for name, rows in counted.items()},
        "seed": seed,
        "version": __version__,
    }
    return Model(scorer, threshold, list(data.source.missing), report, drift)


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
