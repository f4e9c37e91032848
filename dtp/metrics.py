"""Metrics at the top, as pure functions of labels and scores.

A positive counts only if it scores strictly above the threshold negative, so ties are never hits.
Of two label values, the larger is the positive class. Bad input raises `ValueError`.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.labels import as_array, positive_mask

__all__ = ["auc", "partial_auc", "roc_curve", "tpr_at_fpr", "tpr_at_top"]

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Ranks:
    """Where each positive lies among the negatives. Every metric follows from that alone."""

    above: NDArray[np.intp]  # for each positive, how many negatives score higher
    not_below: NDArray[np.intp]  # and how many score higher or the same
    negatives: int

    @classmethod
    def of(cls, labels: Any, scores: Any) -> "Ranks":
        positives, negatives = _classes(labels, scores)
        negatives.sort()
        above = len(negatives) - np.searchsorted(negatives, positives, side="right")
        not_below = len(negatives) - np.searchsorted(negatives, positives, side="left")
        return cls(above, not_below, len(negatives))

    @property
    def positives(self) -> int:
        return len(self.above)

    def tpr(self, false_positives: int) -> float:
        return float((self.not_below <= false_positives).mean())

    def curve(self) -> Vector:
        """The tpr at 0, 1, ..., n⁻ false positives."""
        caught = np.bincount(self.not_below, minlength=self.negatives + 1).cumsum()
        return np.asarray(caught / self.positives)

    def auc(self) -> float:
        pairs = 2 * self.negatives
        return float((pairs - self.above - self.not_below).mean() / pairs)

    def partial_auc(self, max_fpr: float) -> float:
        # A positive is caught from the FPR at which its last rival is let through.
        return float((1 - self.not_below / (self.negatives * max_fpr)).clip(min=0).mean())


def tpr_at_fpr(labels: Any, scores: Any, fpr: float) -> float:
    """The share of positives above the (k+1)-th highest negative, for the largest k/n⁻ <= fpr."""
    ranks = Ranks.of(labels, scores)
    return ranks.tpr(allowed_false_positives(ranks.negatives, fpr))


def tpr_at_top(labels: Any, scores: Any) -> float:
    """The share of positives above the second-highest negative: the paper's tau = 1/n⁻."""
    return Ranks.of(labels, scores).tpr(1)


def roc_curve(labels: Any, scores: Any) -> tuple[Vector, Vector]:
    """The rates k/n⁻ for k = 0..n⁻, and `tpr_at_fpr` at each. Between them the curve is flat."""
    ranks = Ranks.of(labels, scores)
    return np.arange(ranks.negatives + 1) / ranks.negatives, ranks.curve()


def auc(labels: Any, scores: Any) -> float:
    """The chance that a positive outscores a negative. As is usual here, a tie counts half."""
    return Ranks.of(labels, scores).auc()


def partial_auc(labels: Any, scores: Any, max_fpr: float) -> float:
    """The mean of `tpr_at_fpr` over the rates from 0 to `max_fpr`: between 0 and 1."""
    if not 0 < max_fpr <= 1:
        raise ValueError(f"max_fpr must be above 0 and at most 1, but is {max_fpr}")
    return Ranks.of(labels, scores).partial_auc(max_fpr)


def allowed_false_positives(negatives: int, fpr: float) -> int:
    """The largest k with k / negatives <= fpr."""
    if not 0 <= fpr <= 1:
        raise ValueError(f"fpr must lie between 0 and 1 (1% is 0.01), but is {fpr}")
    # The product can round either way: 0.29 * 100 is 28.999...
    near = math.floor(fpr * negatives)
    return max(k for k in (near - 1, near, near + 1) if k / negatives <= fpr)


def _classes(labels: Any, scores: Any) -> tuple[NDArray[Any], NDArray[Any]]:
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
    return values[positive], values[~positive]
