"""The paired difference of two methods' tpr, resampling both the test rows and the seeds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from dtp.metrics import Ranks, Vector
from dtp.records.runs import Level, false_positives
from figures.results import DIVERGED_COUNTS_AS, Entry, class_sizes
from figures.stats.intervals import LEVEL, Interval

RESAMPLES = 4_000
_CELLS_AT_ONCE = 4_000_000  # rows times resamples, which bounds the memory


@dataclass
class OtherTestSets:
    """Runs on one test set. Only their scores, and not their ranks, tell which row is which."""

    runs: Sequence[Entry]  # those that did not diverge
    levels: Sequence[Level]

    def interval(self, pairs: Iterable[Sequence[Entry]], leads: Vector, level: Level) -> Interval:
        """Of the mean lead, when both the test rows and the seeds are drawn anew."""
        diverged = np.full(RESAMPLES, DIVERGED_COUNTS_AS)
        tprs = [[self._tprs.get((run.record, level), diverged) for run in pair] for pair in pairs]
        by_rows = np.mean([one - other for one, other in tprs], axis=0)
        by_seeds = resample_seeds(leads, RESAMPLES, default_rng(1))
        means = (by_rows + by_seeds).clip(-1, 1)
        low, high = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return float(low), float(high)

    @cached_property
    def _tprs(self) -> dict[tuple[object, Level], NDArray[Any]]:
        labels = self.runs[0].arrays["labels"]
        for run in self.runs:
            if not np.array_equal(run.arrays["labels"], labels):
                raise ValueError(
                    f"{run.record} and {self.runs[0].record} name the same data, but were "
                    "scored on different test rows; one of them is damaged, so make it again"
                )
        positive, scores = labels == labels.max(), [run.arrays["scores"] for run in self.runs]
        _, negatives = class_sizes(self.runs)
        allowed = {at: count for at in self.levels if (count := false_positives(negatives, at))}
        tprs = resample_rows(positive, scores, [*allowed.values()], RESAMPLES, default_rng(0))
        keys = product([run.record for run in self.runs], allowed)
        return dict(zip(keys, tprs.reshape(-1, RESAMPLES), strict=True))


def resample_rows(
    positive: NDArray[Any], runs: list[Vector], allowed: list[int], resamples: int, rng: Generator
) -> NDArray[np.float32]:
    """The tpr of each run's scores, by run, allowed count of false positives and resample.

    Each class is drawn with replacement at its own size, and every run sees the same draws.
    """
    n_positives, n_negatives = int(positive.sum()), int((~positive).sum())
    # Only the highest negatives can become a threshold: this many, but for a chance below 1e-9.
    needed = max(allowed) + 1
    depth = min(n_negatives, needed + math.ceil(6 * math.sqrt(needed)) + 15)
    tops = [np.argsort(run[~positive], kind="stable")[::-1][:depth] for run in runs]
    ranks = [Ranks.of(positive, run).not_below.clip(max=depth).astype(np.int32) for run in runs]
    watched = np.unique(tops)
    tprs = np.empty((len(runs), len(allowed), resamples), np.float32)
    step = max(1, _CELLS_AT_ONCE // (n_positives + len(watched)))
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        positives = _times_drawn(n_positives, n_positives, size, rng)
        negatives = _times_drawn(len(watched), n_negatives, size, rng)
        for tpr, top, rank in zip(tprs, tops, ranks, strict=True):
            passed = negatives[np.searchsorted(watched, top)].cumsum(0, np.int32)
            for level, count in enumerate(allowed):
                threshold = (passed <= count).sum(0, np.int32).clip(max=depth - 1)
                caught = (positives * (rank[:, None] <= threshold)).sum(0, np.int32)
                tpr[level, start : start + size] = caught / n_positives
    return tprs


def resample_seeds(values: Vector, resamples: int, rng: Generator) -> Vector:
    """How far the mean of these values, one for each seed, moves in each resample of the seeds."""
    seeds = len(values)
    if seeds == 1:
        return np.zeros(resamples)
    moved = rng.choice(values, (resamples, seeds)).mean(1) - values.mean()
    # A bootstrap of few seeds is too narrow. This gives it the variance and tails of Student's t.
    return np.asarray(moved * np.sqrt(seeds / rng.chisquare(seeds - 1, resamples)))


def _times_drawn(rows: int, population: int, size: int, rng: Generator) -> NDArray[Any]:
    """How often each of these rows comes up in each of `size` resamples of the population."""
    draws = rng.binomial(population, rows / population, size)
    cells = rng.integers(rows, size=draws.sum()) + np.repeat(np.arange(size) * rows, draws)
    counts = np.bincount(cells, minlength=size * rows).astype(np.uint8)
    return np.ascontiguousarray(counts.reshape(size, rows).T)
