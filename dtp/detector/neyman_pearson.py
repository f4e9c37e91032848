"""A threshold whose false-positive rate is bounded with high probability, and exact intervals.

The rule is the order statistic of Tong, Feng and Li (2018). With the (k+1)-th highest of n
negatives as the threshold, the true rate exceeds `fpr` with probability at most
P(Binomial(n, fpr) <= k), whatever the distribution of the scores. That needs negatives which are
independent, drawn like the future ones, and used for nothing else.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betaincinv

from dtp.detector.fitting.groups import Groups, Mask

#: What rounding may add to a score in float32 and in float64, as a share of the scores' size.
SINGLE_MARGIN, DOUBLE_MARGIN = 5e-7, 1e-12
#: A tie at the threshold is worth a warning if it holds this share of the positives.
NOTABLE_TIE = 0.02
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
    negatives: int  # their effective number, if they come in groups

    def shortfall(self) -> str:
        """Why the budget cannot be promised, or nothing if it can."""
        if self.promised_fpr <= self.fpr:
            return ""
        return (
            f"a false-positive rate of {percent(self.fpr)} needs "
            f"{negatives_needed(self.fpr, self.delta):,} independent held-out negatives, but there "
            f"are only {self.negatives:,}, so the promise is {percent(self.promised_fpr)}; "
            "add negatives, or raise the budget"
        )


def negatives_needed(fpr: float, delta: float) -> int:
    """The fewest negatives whose highest score keeps the promise: 299 for 1% and 0.05."""
    for name, rate in (("fpr", fpr), ("delta", delta)):
        if not 0 < rate < 1:
            raise ValueError(f"{name} must lie strictly between 0 and 1 (1% is 0.01), not {rate}")
    return math.ceil(math.log(delta) / math.log1p(-fpr))


def measure_promise(
    scores: NDArray[Any], positive: Mask, groups: Groups, fpr: float, delta: float
) -> tuple[Threshold, dict[str, Any]]:
    """From held-out rows, which need not include a positive."""
    negatives = np.flatnonzero(~positive)
    threshold = choose_threshold(scores[negatives], fpr, delta, groups.take(negatives))
    hits = scores[positive & groups.counted(positive)] > threshold.value
    warnings = [threshold.shortfall(), tie_warning(positive, scores, threshold.value)]
    return threshold, {
        "tpr": float(hits.mean()) if len(hits) else None,
        "tpr_interval": exact_interval(int(hits.sum()), len(hits)),
        "caught": int(hits.sum()),
        "positives": len(hits),
        "negatives": threshold.negatives,
        "promised_fpr": threshold.promised_fpr,
        "fpr": fpr,
        "delta": delta,
        "threshold": threshold.value,
        "conditions": CONDITIONS,
        "warnings": [warning for warning in warnings if warning],
    }


def choose_threshold(scores: NDArray[Any], fpr: float, delta: float, groups: Groups) -> Threshold:
    """The lowest threshold that keeps the promise, or the highest score if none does.

    The rule is applied to one random negative of each group, which is exact for the mean
    of the groups' rates. Large groups weigh more in the rate over rows, so the rule must also hold
    for the rows, counted by their effective number, and with any placeholders too.
    """
    count, needed = groups.effective_size(), negatives_needed(fpr, delta)
    if count == 0 or np.isnan(scores).any():
        raise ValueError("a threshold needs the scores of some negatives, and none may be NaN")
    counted = scores[groups.counted(np.zeros(len(scores), bool))]
    samples = (counted, len(counted)), (scores[~groups.placeholder], count), (scores, count)
    value = max(_order_statistic(*sample, fpr, delta) for sample in samples)
    promised = fpr if count >= needed else 1 - delta ** (1 / count)
    return Threshold(_with_margin(value, scores), fpr, promised, delta, count)


def _order_statistic(scores: NDArray[np.float64], count: int, fpr: float, delta: float) -> float:
    """The rule, for scores that are worth `count` independent ones."""
    rank = max(1, bisect_right(range(count), delta, key=lambda above: bdtr(above, count, fpr)))
    return float(np.sort(scores)[-math.ceil((rank - 0.5) * len(scores) / count)])


def _with_margin(value: float, scores: NDArray[np.float64]) -> float:
    """A little more, so that no last bit, and no other precision, lifts a tie over it."""
    if not math.isfinite(value):
        return value
    size = max(abs(value), float(np.median(np.abs(scores[np.isfinite(scores)]))))
    # A float32 comes either exactly or in its shortest digits.
    if size < 1e38 and value in (float(np.float32(value)), float(str(np.float32(value)))):
        return float(str(np.float32(value + SINGLE_MARGIN * size)))
    return value + DOUBLE_MARGIN * size


def tie_warning(positive: NDArray[np.bool_], scores: NDArray[Any], threshold: float) -> str:
    """Why positives are missed, if many tie with the negative that set the threshold."""
    highest = scores[~positive & (scores <= threshold)].max()
    negatives, positives = np.bincount(positive[scores == highest], minlength=2)
    if positives <= max(1, NOTABLE_TIE * positive.sum()):
        return ""
    return (
        f"{negatives:,} of the negatives and {positives:,} of the positives tie at the score "
        f"{highest:.7g}, and none is flagged, since the budget does not allow all of them; "
        "scores that tell them apart, such as unrounded logits, would catch more"
    )


def exact_interval(hits: int, count: int) -> tuple[float, float]:
    """The two-sided 95% interval of Clopper and Pearson for the rate behind `hits` of `count`."""
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
    return float(low), float(high)


def percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"
