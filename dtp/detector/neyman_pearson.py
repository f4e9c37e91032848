"""A threshold whose false-positive rate is bounded with high probability, and exact intervals.

The rule is the order statistic of Tong, Feng and Li (2018). With the (k+1)-th highest of n
negatives as the threshold, the true rate exceeds `fpr` with probability at most
P(Binomial(n, fpr) <= k), whatever the distribution of the scores. That needs negatives which are
independent, drawn like the future ones, and used for nothing else.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr

CONDITIONS = (
    "The promise holds if these negatives are independent, are drawn like the future ones and were "
    "used for nothing else, and if the model is not refitted."
)


class TooFewNegativesWarning(UserWarning):
    """No threshold can promise the false-positive rate that was asked for."""


@dataclass(frozen=True)
class Threshold:
    value: float  # flag the scores strictly above it
    fpr: float  # the budget
    promised_fpr: float  # the budget, or more if the negatives are too few for it
    delta: float  # the most probability with which the true rate exceeds the promise
    negatives: int

    def shortfall(self) -> str:
        """Why the budget cannot be promised, or nothing if it can."""
        if self.promised_fpr <= self.fpr:
            return ""
        return (
            f"a false-positive rate of {percent(self.fpr)} needs "
            f"{negatives_needed(self.fpr, self.delta):,} held-out negatives, but there are only "
            f"{self.negatives:,}, so the promise is {percent(self.promised_fpr)}; "
            "add negatives, or raise the budget"
        )


def negatives_needed(fpr: float, delta: float) -> int:
    """The fewest negatives whose highest score keeps the promise: 299 for 1% and 0.05."""
    for name, rate in (("fpr", fpr), ("delta", delta)):
        if not 0 < rate < 1:
            raise ValueError(f"{name} must lie strictly between 0 and 1 (1% is 0.01), not {rate}")
    return math.ceil(math.log(delta) / math.log1p(-fpr))


def choose_threshold(
    negative_scores: ArrayLike, fpr: float, delta: float, once: NDArray[np.bool_] | None = None
) -> Threshold:
    """The lowest threshold that keeps the promise, or the highest score if none does.

    `once` leaves out the later copies of a row. The future may or may not have copies too, so the
    threshold is the higher of those with them and without.
    """
    if once is not None and not once.all():
        distinct = choose_threshold(np.asarray(negative_scores)[once], fpr, delta)
        with_copies = choose_threshold(negative_scores, distinct.promised_fpr, delta)
        return replace(distinct, value=max(distinct.value, with_copies.value))
    scores = np.sort(np.asarray(negative_scores, dtype=np.float64))[::-1]
    count = len(scores)
    if count == 0 or np.isnan(scores).any():
        raise ValueError("a threshold needs the scores of some negatives, and none may be NaN")
    if count < negatives_needed(fpr, delta):
        return Threshold(float(scores[0]), fpr, 1 - delta ** (1 / count), delta, count)
    safe = bisect_right(range(count), delta, key=lambda above: bdtr(above, count, fpr))
    return Threshold(float(scores[max(safe - 1, 0)]), fpr, fpr, delta, count)


def exact_interval(hits: int, count: int) -> tuple[float, float]:
    """The two-sided 95% interval of Clopper and Pearson for the rate behind `hits` of `count`."""
    from scipy.stats import binomtest  # here, since it is slow to import and `score` needs none

    low, high = binomtest(hits, count).proportion_ci(method="exact")
    return float(low), float(high)


def percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"
