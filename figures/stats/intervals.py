"""Two-sided intervals from few repeats. The last argument of each is its level, such as 0.95."""

import math
from collections.abc import Sequence
from statistics import NormalDist, mean, median, stdev

import numpy as np

from dtp.metrics import Vector

Interval = tuple[float, float]


def t_interval(centre: float, error: float, repeats: int, level: float) -> Interval:
    from scipy.special import stdtrit  # here, since most tables never need SciPy

    reach = error * float(stdtrit(repeats - 1, (1 + level) / 2))
    return centre - reach, centre + reach


def mean_interval(values: Sequence[float], level: float) -> Interval:
    return t_interval(mean(values), stdev(values) / math.sqrt(len(values)), len(values), level)


def prediction_interval(values: Sequence[float], new: int, floor: float, level: float) -> Interval:
    """Where the mean of `new` further values falls, if their deviation is at least `floor`."""
    error = max(stdev(values), floor) * math.sqrt(1 / len(values) + 1 / new)
    return t_interval(mean(values), error, len(values), level)


def ratio_of_medians(above: Sequence[Sequence[float]], below: Sequence[Sequence[float]]) -> float:
    return math.prod(map(median, above)) / math.prod(map(median, below))


def ratio_interval(
    above: Sequence[Sequence[float]], below: Sequence[Sequence[float]], level: float
) -> Interval:
    """For `ratio_of_medians` of independent timings, each of at least two rounds."""
    timings = [*above, *below]
    # A median varies pi/2 times as much as a mean.
    variance = sum(math.pi / 2 * stdev(map(math.log, t)) ** 2 / len(t) for t in timings)
    centre = math.log(ratio_of_medians(above, below))
    low, high = t_interval(centre, math.sqrt(variance), min(map(len, timings)), level)
    return math.exp(low), math.exp(min(high, 700))


def series_interval(one: Vector, other: Vector, floor: float, level: float) -> Interval:
    """For the difference of two series' means. Neighbours are alike, so blocks are the repeats."""
    blocks = min(10, len(one), len(other))
    ones, others = ([part.mean() for part in np.array_split(s, blocks)] for s in (one, other))
    error = float(np.std(np.subtract(ones, others), ddof=1)) / math.sqrt(blocks)
    return t_interval(float(one.mean() - other.mean()), max(error, floor), blocks, level)


def share_interval(hits: int, trials: int, level: float) -> Interval:
    """Wilson's."""
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (hits + z**2 / 2) / (trials + z**2)
    reach = z * math.sqrt(hits * (trials - hits) / trials + z**2 / 4) / (trials + z**2)
    return centre - reach, centre + reach


def percentile_interval(resamples: Vector, level: float) -> Interval:
    low, high = np.quantile(resamples, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
