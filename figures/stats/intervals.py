"""Estimates from few repeats, with their two-sided intervals at a level such as 0.95."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, median, stdev

import numpy as np

from dtp.metrics import Vector

Interval = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t."""

    value: float
    error: float  # the standard error: of the value's logarithm, if it is a ratio
    freedom: float  # the degrees of freedom
    is_ratio: bool = False
    limits: Interval = UNBOUNDED  # the values that are possible at all

    def interval(self, level: float) -> Interval:
        from scipy.special import stdtrit  # here, since most tables never need SciPy

        reach = self.error * float(stdtrit(self.freedom, (1 + level) / 2))
        if self.is_ratio:
            return self.value * math.exp(-reach), self.value * math.exp(min(reach, 600))
        return max(self.value - reach, self.limits[0]), min(self.value + reach, self.limits[1])

    def p_value(self, against: float) -> float:
        """Two-sided: the interval at any level below 1 − p leaves out `against`."""
        from scipy.special import stdtr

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
    variance = one.error**2 + other.error**2
    freedom = variance**2 / sum(part.error**4 / part.freedom for part in (one, other))
    return Estimate(one.value - other.value, math.sqrt(variance), freedom)


def prediction_interval(values: Sequence[float], new: int, floor: float, level: float) -> Interval:
    """Where the mean of `new` further values falls, if their deviation is at least `floor`."""
    error = max(stdev(values), floor) * math.sqrt(1 / len(values) + 1 / new)
    return Estimate(mean(values), error, len(values) - 1).interval(level)


def ratio_of_medians(above: Sequence[Sequence[float]], below: Sequence[Sequence[float]]) -> float:
    return math.prod(map(median, above)) / math.prod(map(median, below))


def ratio_of_timings(
    above: Sequence[Sequence[float]], below: Sequence[Sequence[float]]
) -> Estimate:
    """`ratio_of_medians` of independent timings, each of at least two rounds."""
    timings = [*above, *below]
    # A median varies pi/2 times as much as a mean.
    variance = sum(math.pi / 2 * stdev(map(math.log, t)) ** 2 / len(t) for t in timings)
    freedom = min(map(len, timings)) - 1
    return Estimate(ratio_of_medians(above, below), math.sqrt(variance), freedom, is_ratio=True)


def difference_of_series(one: Vector, other: Vector, floor: float, limits: Interval) -> Estimate:
    """Of their means. Neighbours in a series are alike, so blocks of them are the repeats."""
    blocks = min(10, len(one), len(other))
    ones, others = ([part.mean() for part in np.array_split(s, blocks)] for s in (one, other))
    error = float(np.std(np.subtract(ones, others), ddof=1)) / math.sqrt(blocks)
    return Estimate(float(one.mean() - other.mean()), max(error, floor), blocks - 1, limits=limits)


def share_interval(hits: int, trials: int, level: float) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(hits, trials).proportion_ci(level, "wilson")
    return float(low), float(high)


def percentile_interval(resamples: Vector, level: float) -> Interval:
    low, high = np.quantile(resamples, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
