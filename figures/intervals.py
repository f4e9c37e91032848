"""Intervals from few repeats: seeds, timed rounds, and the probes of one run."""

import math
from collections.abc import Sequence

import numpy as np

from dtp.metrics import Vector

Interval = tuple[float, float]


def t_quantile(level: float, repeats: int) -> float:
    """How many standard errors a two-sided interval at this level reaches."""
    from scipy.special import stdtrit  # here, since most tables never need SciPy

    return float(stdtrit(repeats - 1, (1 + level) / 2))


def mean_interval(values: Sequence[float]) -> Interval | None:
    """Student's 95% interval of the mean. One value gives none."""
    if len(values) < 2:
        return None
    mean, error = float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(len(values))
    reach = t_quantile(0.95, len(values)) * error
    return mean - reach, mean + reach


def percentile_interval(resamples: Vector, level: float) -> Interval:
    low, high = np.quantile(resamples, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
