"""Balanced minibatches that depend only on the seed and the epoch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.labels import positive_mask

Rows = NDArray[np.int64]


def batch_labels(batch_size: int) -> NDArray[np.int64]:
    """The labels of every balanced batch: its positives come first."""
    return (np.arange(batch_size) < batch_size // 2).astype(np.int64)


class BalancedSampler:
    """Batches of row numbers, half positive and half negative, drawn afresh at each step.

    A batch repeats a row only if its class is too small to fill its half.
    As a DataLoader's `batch_sampler`, each pass is the next epoch.
    """

    def __init__(self, labels: Any, batch_size: int = 32, seed: int = 0) -> None:
        if batch_size < 2:
            raise ValueError(f"a batch must hold both classes, but batch_size is {batch_size}")
        positive = positive_mask(labels)
        self._shares = (
            (np.flatnonzero(positive), batch_size // 2),
            (np.flatnonzero(~positive), batch_size - batch_size // 2),
        )
        self._steps = max(1, len(positive) // batch_size)
        self._seed = seed
        self._next_epoch = 0

    def epoch(self, number: int) -> Rows:
        """All batches of an epoch, counted from 0, one to a row."""
        random = np.random.default_rng([self._seed, 1, number])
        return np.stack([self._draw(random) for _ in range(self._steps)])

    def _draw(self, random: np.random.Generator) -> Rows:
        return np.concatenate(
            [random.choice(rows, size, replace=size > len(rows)) for rows, size in self._shares]
        )

    def __len__(self) -> int:
        return self._steps

    def __iter__(self) -> Iterator[list[int]]:
        # A generator, so that an iterator which a DataLoader makes and drops takes no epoch.
        self._next_epoch += 1
        yield from self.epoch(self._next_epoch - 1).tolist()
