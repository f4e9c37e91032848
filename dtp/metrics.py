"""Metrics at the top, as pure functions of labels and scores.

A positive counts only if it scores strictly above the threshold negative, so ties are never hits.
Of two label values, the larger is the positive class. Bad input raises `ValueError`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.labels import as_array, positive_mask

__all__ = ["auc", "partial_auc", "roc_curve", "tpr_at_fpr", "tpr_at_top"]

Vector = NDArray[np.float64]


def tpr_at_fpr(labels: Any, scores: Any, fpr: float) -> float:
    """The share of positives above the (k+1)-th highest negative, for the largest k/n⁻ <= fpr."""
    _, tprs = roc_curve(labels, scores)
    return float(tprs[allowed_false_positives(len(tprs) - 1, fpr)])


def tpr_at_top(labels: Any, scores: Any) -> float:
    """The share of positives above the second-highest negative: the paper's tau = 1/n⁻."""
    _, tprs = roc_curve(labels, scores)
    return float(tprs[1])


def roc_curve(labels: Any, scores: Any) -> tuple[Vector, Vector]:
    """The rates k/n⁻ for k = 0..n⁻, and `tpr_at_fpr` at each. Between them the curve is flat."""
    positives, negatives = _sorted_classes(labels, scores)
    caught = len(positives) - np.searchsorted(positives, negatives[::-1], side="right")
    fprs = np.arange(len(negatives) + 1) / len(negatives)
    return fprs, np.append(caught / len(positives), 1.0)


def auc(labels: Any, scores: Any) -> float:
    """The chance that a positive outscores a negative. As is usual here, a tie counts half."""
    positives, negatives = _sorted_classes(labels, scores)
    below = np.searchsorted(negatives, positives, side="left")
    not_above = np.searchsorted(negatives, positives, side="right")
    return float((below + not_above).mean() / (2 * len(negatives)))


def partial_auc(labels: Any, scores: Any, max_fpr: float) -> float:
    """The mean of `tpr_at_fpr` over the rates from 0 to `max_fpr`: between 0 and 1."""
    if not 0 < max_fpr <= 1:
        raise ValueError(f"max_fpr must be above 0 and at most 1, but is {max_fpr}")
    fprs, tprs = roc_curve(labels, scores)
    return float(np.diff(np.minimum(fprs, max_fpr)) @ tprs[:-1] / max_fpr)


def allowed_false_positives(negatives: int, fpr: float) -> int:
    """The largest k with k / negatives <= fpr."""
    if not 0 <= fpr <= 1:
        raise ValueError(f"fpr must lie between 0 and 1 (1% is 0.01), but is {fpr}")
    # The product can round either way: 0.29 * 100 is 28.999...
    near = math.floor(fpr * negatives)
    return max(k for k in (near - 1, near, near + 1) if k / negatives <= fpr)


def _sorted_classes(labels: Any, scores: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    positive = positive_mask(labels)
    values = as_array(scores)
    if values.dtype.kind not in "biuf":
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"scores must be numbers: {error}") from None
    if values.shape != positive.shape:
        raise ValueError(
            f"each label needs one score, but there are {len(positive)} labels "
            f"and scores of shape {values.shape}"
        )
    if missing := int(np.isnan(values).sum()):
        raise ValueError(f"{missing} of {len(values)} scores are NaN; did the training diverge?")
    return np.sort(values[positive]), np.sort(values[~positive])
