"""The training loop of every method."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from dtp.base_loss import Loss
from dtp.records.records import Arrays
from dtp.sampling import BalancedSampler, Rows
from dtp.trainer.checkpoints import Progress, load_checkpoint, save_checkpoint
from dtp.trainer.recipe import Recipe

# The loop looks up from the steps only between blocks: to read the loss, set the rate, or save.
BLOCK_SAMPLES = 1600
CHECKPOINT_SECONDS = 30.0


class Steps(Protocol):
    """A learner, or something that watches one."""

    loss: Loss

    def run(self, batches: Rows, done: int, total: int) -> Any:
        """Take a step on each batch, with `done` of `total` behind; return the summed loss.

        The device is idle on return. What follows depends only on `state()` and the arguments.
        """

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


@dataclass(eq=False)
class Run:
    """One training. It resumes from `checkpoint`, and with `saves` keeps that up to date."""

    learner: Steps
    labels: Any
    recipe: Recipe
    checkpoint: Path | None = None
    saves: bool = True
    #: From an epoch's number to what its history gains. It runs off the clock.
    evaluate: Callable[[int], dict[str, Any]] = lambda epoch: {}
    #: Called after each block of steps, with the number of all steps.
    report: Callable[[Progress, int], None] = lambda progress, total: None

    def __post_init__(self) -> None:
        sampler = BalancedSampler(self.labels, self.recipe.batch_size, self.recipe.seed)
        self._epoch, self._epoch_steps = lru_cache(1)(sampler.epoch), len(sampler)
        self.progress, self.total = Progress(), self.recipe.epochs * len(sampler)
        if self.checkpoint and self.checkpoint.exists():
            self.progress, state = load_checkpoint(self.checkpoint)
            self.learner.restore(state)
        self._saved_at = time.monotonic()

    @property
    def has_ended(self) -> bool:
        """At the last epoch, or at a loss that is not finite."""
        return self.progress.steps == self.total or self.progress.diverged

    def next_block(self) -> Rows:
        self.learner.loss.reset_solver_state()
        epoch, start = divmod(self.progress.steps, self._epoch_steps)
        return self._epoch(epoch)[start : start + max(1, BLOCK_SAMPLES // self.recipe.batch_size)]

    def count(self, steps: int, loss: float, seconds: float) -> None:
        progress = self.progress
        progress.steps += steps
        progress.epoch_loss += loss
        progress.seconds += seconds
        if not math.isfinite(progress.epoch_loss):
            progress.diverged = True
            return
        epoch, into_next = divmod(progress.steps, self._epoch_steps)
        if not into_next:
            mean, progress.epoch_loss = progress.epoch_loss / self._epoch_steps, 0.0
            progress.history.append({"epoch": epoch, "loss": mean, **self.evaluate(epoch)})
        due = not into_next or time.monotonic() - self._saved_at > CHECKPOINT_SECONDS
        if self.checkpoint and self.saves and due:
            save_checkpoint(self.checkpoint, progress, self.learner.state())
            self._saved_at = time.monotonic()


def advance(runs: Sequence[Run], stack: Steps | None = None) -> None:
    """Take a block of steps: of one run, or of several at the same step that share a `stack`."""
    first, blocks = runs[0], [run.next_block() for run in runs]
    learner, batches = (stack, np.stack(blocks, axis=1)) if stack else (first.learner, blocks[0])
    began = time.perf_counter()
    losses = np.atleast_1d(learner.run(batches, first.progress.steps, first.total))
    share = (time.perf_counter() - began) / len(runs)
    for run, loss in zip(runs, losses.tolist(), strict=True):
        run.count(len(batches), loss, share)
    if not first.progress.diverged:  # it speaks for all, since a hundred lines would say no more
        first.report(first.progress, first.total)


def train(learner: Steps, labels: Any, recipe: Recipe, **options: Any) -> Progress:
    """Train one run to its end. The options are those of `Run`."""
    run = Run(learner, labels, recipe, **options)
    while not run.has_ended:
        advance([run])
    return run.progress
