"""A threshold whose false-positive rate is bounded with high probability, and exact intervals.

The rule is the order statistic of Tong, Feng and Li (2018). With the (k+1)-th highest of n
negatives as the threshold, the true rate exceeds `fpr` with probability at most
P(Binomial(n, fpr) <= k), whatever the distribution of the scores. That needs negatives which are
independent, drawn like the future ones, and used for nothing else.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betaincinv

CONDITIONS = (
    "The promise holds if these negatives are independent and drawn like the future ones. "
    "They were used for nothing else, and the model must not be refitted."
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
            f"{negatives_needed(self.fpr, self.delta):,} held-out negatives, but only "
            f"{self.negatives:,} could be spared, so the promise is {percent(self.promised_fpr)}; "
            "add negatives, or raise the budget"
        )


def negatives_needed(fpr: float, delta: float) -> int:
    """The fewest negatives whose highest score keeps the promise: 299 for 1% and 0.05."""
    for name, rate in (("fpr", fpr), ("delta", delta)):
        if not 0 < rate < 1:
            raise ValueError(f"{name} must lie strictly between 0 and 1 (1% is 0.01), not {rate}")
    return math.ceil(math.log(delta) / math.log1p(-fpr))


def choose_threshold(negative_scores: ArrayLike, fpr: float, delta: float) -> Threshold:
    """The lowest threshold that keeps the promise, or the highest score if none does."""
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
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1.0
    return float(low), float(high)


def percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"
