"""The threshold for a budget, and what it catches: the result of `fit` and of `threshold`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.detector.neyman_pearson import CONDITIONS, Threshold, choose_threshold, exact_interval

FEW_POSITIVES = 30


def measure_promise(
    scores: NDArray[Any],
    positive: NDArray[np.bool_],
    once: NDArray[np.bool_],
    fpr: float,
    delta: float,
) -> tuple[Threshold, dict[str, Any]]:
    """From held-out rows. `once` leaves out the later copies of a row."""
    threshold = choose_threshold(scores[~positive], fpr, delta, once[~positive])
    hits = scores[positive & once] > threshold.value
    warnings = [threshold.shortfall()] if threshold.shortfall() else []
    if len(hits) < FEW_POSITIVES:
        warnings.append("few positives were held out, so go by the interval and not by the share")
    return threshold, {
        "tpr": float(hits.mean()),
        "tpr_interval": exact_interval(int(hits.sum()), len(hits)),
        "caught": int(hits.sum()),
        "promised_fpr": threshold.promised_fpr,
        "fpr": fpr,
        "delta": delta,
        "threshold": threshold.value,
        "conditions": CONDITIONS,
        "warnings": warnings,
    }
