"""The threshold for a budget, and what it catches: the result of `fit` and of `threshold`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.groups import Groups, Mask
from dtp.detector.neyman_pearson import Threshold, choose_threshold, exact_interval, tie_warning

FEW_POSITIVES = 30
CONDITIONS = (
    "The promise holds if these negatives are independent, are drawn like the future ones and were "
    "used for nothing else, and if the model is not refitted."
)


def measure_promise(
    scores: NDArray[Any], positive: Mask, groups: Groups, fpr: float, delta: float
) -> tuple[Threshold, dict[str, Any]]:
    """From held-out rows, which need not include a positive."""
    negatives = np.flatnonzero(~positive)
    threshold = choose_threshold(scores[negatives], fpr, delta, groups.take(negatives))
    hits = scores[positive & groups.counted(positive)] > threshold.value
    warnings = [threshold.shortfall(), tie_warning(positive, scores, threshold.value)]
    if 0 < len(hits) < FEW_POSITIVES:
        warnings.append("few positives were held out, so go by the interval and not by the share")
    return threshold, {
        "tpr": float(hits.mean()) if len(hits) else None,
        "tpr_interval": exact_interval(int(hits.sum()), len(hits)),
        "caught": int(hits.sum()),
        "promised_fpr": threshold.promised_fpr,
        "fpr": fpr,
        "delta": delta,
        "threshold": threshold.value,
        "conditions": CONDITIONS,
        "warnings": [warning for warning in warnings if warning],
    }
