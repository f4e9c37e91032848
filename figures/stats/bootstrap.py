"""The paired difference of two methods' tpr, resampling both the test rows and the seeds."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.metrics import Vector

_CELLS_AT_ONCE = 4_000_000  # rows times resamples, which bounds the memory


def resample_rows(
    positive: NDArray[np.bool_],
    runs: Sequence[NDArray[Any]],
    false_positives: Sequence[int],
    resamples: int,
    rng: np.random.Generator,
) -> NDArray[np.float32]:
    """The tpr of each run's scores, by run, count of false positives and resample.

    Each class is drawn with replacement at its own size, and every run sees the same draws.
    """
    n_positives, n_negatives = int(positive.sum()), int((~positive).sum())
    # Only the highest negatives can become a threshold: this many, but for a chance below 1e-9.
    needed = max(false_positives) + 1
    depth = min(n_negatives, needed + math.ceil(6 * math.sqrt(needed)) + 15)
    tops = [np.argsort(run[~positive], kind="stable")[::-1][:depth] for run in runs]
    watched = np.unique(tops)

    # For each run: its positives from the top, and how many lie above each of its top negatives.
    ranked = []
    for run, top in zip(runs, tops, strict=True):
        order = np.argsort(run[positive], kind="stable")
        above = n_positives - np.searchsorted(run[positive][order], run[~positive][top], "right")
        ranked.append((order[::-1][: above[-1]], above, np.searchsorted(watched, top)))

    tprs = np.empty((len(runs), len(false_positives), resamples), np.float32)
    step = max(1, _CELLS_AT_ONCE // (n_positives + len(watched)))
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        positives = _times_drawn(n_positives, n_positives, size, rng)
        negatives = _times_drawn(len(watched), n_negatives, size, rng)
        for tpr, (order, above, top) in zip(tprs, ranked, strict=True):
            caught = _running_totals(positives, order, above)
            passed = _running_totals(negatives, top, np.arange(1, depth + 1))
            for level, allowed in enumerate(false_positives):
                threshold = np.minimum((passed <= allowed).sum(0), depth - 1)
                tpr[level, start : start + size] = caught[threshold, np.arange(size)] / n_positives
    return tprs


def resample_seeds(values: Vector, resamples: int, rng: np.random.Generator) -> Vector:
    """How far the mean of these values, one for each seed, moves in each resample of the seeds."""
    seeds = len(values)
    if seeds == 1:
        return np.zeros(resamples)
    moved = rng.choice(values, (resamples, seeds)).mean(1) - values.mean()
    # A bootstrap of few seeds is too narrow. This gives it the variance and tails of Student's t.
    return np.asarray(moved * np.sqrt(seeds / rng.chisquare(seeds - 1, resamples)))


def _times_drawn(rows: int, population: int, size: int, rng: np.random.Generator) -> NDArray[Any]:
    """How often each of these rows comes up in each of `size` resamples of the population."""
    draws = rng.binomial(population, rows / population, size)
    cells = rng.integers(rows, size=draws.sum()) + np.repeat(np.arange(size) * rows, draws)
    counts = np.bincount(cells, minlength=size * rows).astype(np.uint8)
    return np.ascontiguousarray(counts.reshape(size, rows).T)


def _running_totals(counts: NDArray[Any], order: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    """The sum of the first `end` rows of `counts[order]`, for each of the rising `ends`."""
    totals = np.empty((len(ends), counts.shape[1]), np.int32)
    total, start = np.zeros(counts.shape[1], np.int32), 0
    for place, end in enumerate(ends):  # several times faster than cumsum down the rows
        if end > start:
            total += counts[order[start:end]].sum(0, dtype=np.int32)
        totals[place], start = total, end
    return totals
