"""`dtp fit`: split, train, choose, set the threshold, and measure."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp import __version__
from dtp.fitting.dense import dense_scores
from dtp.fitting.model import Model, Scorer, TableScorer
from dtp.fitting.splits import Split, split_for_threshold
from dtp.health import diagnose
from dtp.neyman_pearson import CONDITIONS, Threshold, choose_threshold, exact_interval
from dtp.tables.labelled import Labelled

FEW_POSITIVES = 30


def fit_model(
    data: Labelled, *, fpr: float, delta: float, method: str, seed: int, epochs: int | None
) -> Model:
    split = split_for_threshold(
        data.positive, fpr, delta, seed, times=data.times, groups=data.groups
    )
    parts = {"training": split.train, "validation": split.validation, "held_out": split.held_out}
    data.check_parts({"held-out": split.held_out, "training": split.train})
    if method == "best":
        data.check_parts({"validation": split.validation})

    options: dict[str, Any] = {"method": method, "fpr": fpr, "seed": seed, "epochs": epochs}
    scorer: Scorer
    # Imported late, so that a mistake in the file is reported before torch has loaded.
    if data.source.holds_documents:
        from dtp.fitting.documents import train_documents

        scorer, choice = train_documents(data, split, progress=True, **options)
        scores = scorer.scores(data.source, data.documents(split.held_out))
    else:
        encoding = data.encoding(split.train)
        inputs = encoding.apply(data.table)
        from dtp.fitting.dense_training import train_dense

        choice = train_dense(inputs, data.positive, split, progress=True, **options)
        scorer = TableScorer(encoding, choice.weights)
        scores = dense_scores(choice.weights, inputs[split.held_out])

    positive = data.positive[split.held_out]
    threshold = choose_threshold(scores[~positive], fpr, delta)
    caught, positives = int((scores[positive] > threshold.value).sum()), int(positive.sum())
    report = {
        "tpr": caught / positives,
        "tpr_interval": exact_interval(caught, positives),
        "caught": caught,
        "promised_fpr": threshold.promised_fpr,
        "fpr": fpr,
        "delta": delta,
        "threshold": threshold.value,
        "method": choice.method,
        "comparison": [asdict(trial) for trial in choice.trials],
        "deciding_fpr": choice.deciding_fpr,
        "rows": {name: _counts(data.positive[rows]) for name, rows in parts.items()},
        "conditions": CONDITIONS,
        "warnings": _warnings(data, split, threshold, scores),
        "seed": seed,
        "version": __version__,
    }
    return Model(scorer, threshold, list(data.source.missing), report)


def _counts(positive: NDArray[np.bool_]) -> dict[str, int]:
    return {"positives": int(positive.sum()), "negatives": int((~positive).sum())}


def _warnings(
    data: Labelled, split: Split, threshold: Threshold, scores: NDArray[np.float32]
) -> list[str]:
    positive = data.positive[split.held_out]
    found = [threshold.shortfall()] if threshold.shortfall() else []
    if diagnose(scores) == "collapsed":
        found.append(
            "the model gives all rows nearly the same score; add columns that tell the classes "
            "apart, or try another --method"
        )
    if positive.sum() < FEW_POSITIVES:
        found.append("few positives were held out, so go by the interval and not by the share")
    if data.times is not None:
        found.append(
            "with --time the held-out rows are the latest, not a random sample: the promise and "
            "the interval hold only while the future resembles that period"
        )
    if data.groups is not None:
        groups = len(np.unique(data.groups[split.held_out[~positive]]))
        found.append(
            f"with --group the {threshold.negatives:,} negatives come from {groups:,} groups: the "
            "more a group's rows resemble each other, the more the promise and the interval "
            "overstate what is known"
        )
    return found
