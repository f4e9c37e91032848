"""Balanced minibatches that depend only on the seed and the epoch."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtp.labels import positive_mask

Rows = NDArray[np.int64]


def batch_labels(batch_size: int) -> NDArray[np.bool_]:
    """The labels of every balanced batch: its positives come first."""
    return np.arange(batch_size) < batch_size // 2


class BalancedSampler:
    """Batches of row numbers, half positive and half negative, drawn afresh at each step.

    A batch repeats a row only if its class is too small to fill its half.
    As a DataLoader's `batch_sampler`, each pass is the next epoch.

    With `world_size` processes, all draw one batch of `world_size` times `batch_size` rows, and
    each takes the share of its `rank`. So they need the same seed.
    """

    def __init__(
        self,
        labels: Any,
        batch_size: int = 32,
        seed: int = 0,
        *,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if batch_size < 2:
            raise ValueError(f"a batch must hold both classes, but batch_size is {batch_size}")
        self._told_of_processes = world_size is not None
        if world_size is None or (world_size == 1 and rank is None):
            rank, world_size = rank or 0, 1
        if rank is None or not 0 <= rank < world_size:
            raise ValueError(
                f"rank must be from 0 to world_size - 1 = {world_size - 1}, not {rank}"
            )
        positive = positive_mask(labels)
        self._classes = (
            (np.flatnonzero(positive), world_size * (batch_size // 2)),
            (np.flatnonzero(~positive), world_size * (batch_size - batch_size // 2)),
        )
        self._own = slice(rank, None, world_size)
        self._steps = max(1, len(positive) // (world_size * batch_size))
        self._seed = seed
        # In batches from the start of epoch 0: where the next pass starts, and how far it has come.
        self._next_pass = self._given = 0

    def epoch(self, number: int) -> Rows:
        """All batches of an epoch, counted from 0, one to a row."""
        random = np.random.default_rng([self._seed, 1, number])
        return np.stack([self._draw(random) for _ in range(self._steps)])[:, self._own]

    def set_epoch(self, number: int) -> None:
        """Make the next pass this epoch. A place within it that was just loaded is kept."""
        if self._next_pass // self._steps != number:
            self._next_pass = self._given = number * self._steps

    def state_dict(self) -> dict[str, int]:
        """The place of the next batch that it has not yet given out."""
        epoch, batch = divmod(self._given, self._steps)
        return {"epoch": epoch, "batch": batch}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        if state["batch"] >= self._steps:
            raise ValueError(
                f"the state is at batch {state['batch']}, but an epoch has only {self._steps}; "
                "resume with the same labels, batch_size and world_size"
            )
        self._next_pass = self._given = state["epoch"] * self._steps + state["batch"]

    @property
    def sampler(self) -> Self:
        """Lightning and Accelerate look for `set_epoch` on a batch sampler's `sampler`."""
        return self

    def _draw(self, random: np.random.Generator) -> Rows:
        return np.concatenate(
            [random.choice(rows, size, replace=size > len(rows)) for rows, size in self._classes]
        )

    def __len__(self) -> int:
        return self._steps

    def __iter__(self) -> Iterator[list[int]]:
        # A generator, so that an iterator which a DataLoader makes and drops takes no epoch.
        self._warn_if_every_process_draws_alike()
        epoch, first = divmod(self._next_pass, self._steps)
        self._given, self._next_pass = self._next_pass, (epoch + 1) * self._steps
        for batch in self.epoch(epoch)[first:].tolist():
            self._given += 1
            yield batch

    def _warn_if_every_process_draws_alike(self) -> None:
        dist = sys.modules.get("torch.distributed")  # the sampler itself needs no torch
        in_group = dist and dist.is_available() and dist.is_initialized()
        if dist and in_group and dist.get_world_size() > 1 and not self._told_of_processes:
            self._told_of_processes = True
            warnings.warn(
                "with one seed, BalancedSampler gives every process the same batches; pass rank "
                "and world_size, or world_size=1 if Accelerate or the like shares the batches out",
                stacklevel=2,
            )
