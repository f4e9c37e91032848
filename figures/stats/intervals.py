"""Estimates from few repeats, with their two-sided intervals and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from dtp.metrics import Vector

Interval = tuple[float, float]
LEVEL, UNBOUNDED = 0.95, (-math.inf, math.inf)


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t."""

    value: float
    error: float  # the standard error: of the value's logarithm, if it is a ratio
    freedom: float  # the degrees of freedom
    is_ratio: bool = False
    limits: Interval = UNBOUNDED  # the values that are possible at all

    def interval(self, level: float = LEVEL) -> Interval:
        reach = self.error * float(stdtrit(self.freedom, (1 + level) / 2))
        if self.is_ratio:
            return self.value * math.exp(-reach), self.value * math.exp(min(reach, 600))
        return max(self.value - reach, self.limits[0]), min(self.value + reach, self.limits[1])

    def p_value(self, against: float) -> float:
        """Two-sided: the interval at any level below 1 − p leaves out `against`."""
        distance = abs(math.log(self.value / against) if self.is_ratio else self.value - against)
        if not self.error:
            return float(distance == 0)
        return 2 * float(stdtr(self.freedom, -distance / self.error))


def mean_of(values: Sequence[float], floor: float = 0, limits: Interval = UNBOUNDED) -> Estimate:
    """Their deviation counts as at least `floor`, since a few rounded values can tie by chance."""
    error = max(stdev(values), floor) / math.sqrt(len(values))
    return Estimate(mean(values), error, len(values) - 1, limits=limits)


def difference(one: Estimate, other: Estimate) -> Estimate:
    """Of two independent estimates, with Welch's degrees of freedom."""
    return Estimate(one.value - other.value, *_error_of_sum([one, other]))


def average(parts: Sequence[Estimate]) -> Estimate:
    """Likewise for their mean, in which each weighs the same."""
    error, freedom = _error_of_sum(parts)
    return Estimate(sum(part.value for part in parts) / len(parts), error / len(parts), freedom)


def _error_of_sum(parts: Sequence[Estimate]) -> tuple[float, float]:
    variance = sum(part.error**2 for part in parts)
    fourths = sum(part.error**4 / part.freedom for part in parts)
    return math.sqrt(variance), variance**2 / fourths if fourths else 1


def difference_of_series(one: Vector, other: Vector, floor: float, limits: Interval) -> Estimate:
    """Of their means. Neighbours in a series are alike, so blocks of them are the repeats."""
    blocks = min(10, len(one), len(other))
    ones, others = ([part.mean() for part in np.array_split(s, blocks)] for s in (one, other))
    error = float(np.std(np.subtract(ones, others), ddof=1)) / math.sqrt(blocks)
    return Estimate(float(one.mean() - other.mean()), max(error, floor), blocks - 1, limits=limits)


def share_interval(hits: int, trials: int) -> Interval:
    from scipy.stats import binomtest  # here, since it takes a second to import

    low, high = binomtest(hits, trials).proportion_ci(LEVEL, "wilson")
    return float(low), float(high)


class Corrected(NamedTuple):
    p_value: float  # the test rejects if this is below 1 − LEVEL
    level: float  # that of the interval which leaves out the tested value exactly if it does


def holm(p_values: Sequence[float], family: int) -> list[Corrected]:
    """Holm's correction. The tests of the family that are not among `p_values` count as p = 1."""
    corrected, highest, rejected, alpha = {}, 0.0, 0, 1 - LEVEL
    for step, test in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = min(1.0, max(highest, (family - step) * p_values[test]))
        corrected[test] = Corrected(highest, 1 - alpha / (family - rejected))
        rejected += highest < alpha
    return [corrected[test] for test in range(len(p_values))]
