"""The training loop of every method."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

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

    def run(self, batches: Rows, done: int, total: int) -> float:
        """Take a step on each batch, with `done` of `total` behind; return the summed loss.

        The device is idle on return. What follows depends only on `state()` and the arguments.
        """

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


def train(
    learner: Steps,
    labels: Any,
    recipe: Recipe,
    *,
    checkpoint: Path | None = None,
    saves: bool = True,
    evaluate: Callable[[int], dict[str, Any]] = lambda epoch: {},
    report: Callable[[Progress, int], None] = lambda progress, total: None,
) -> Progress:
    """Train to the last epoch, or until the loss is not finite.

    It resumes from `checkpoint`, and unless `saves` is off, keeps that up to date.
    `evaluate(epoch)` adds to the history after each epoch, off the clock.
    `report(progress, total_steps)` is called after each block of steps.
    """
    sampler = BalancedSampler(labels, recipe.batch_size, recipe.seed)
    total = recipe.epochs * len(sampler)
    block = max(1, BLOCK_SAMPLES // recipe.batch_size)
    progress = Progress()
    if checkpoint and checkpoint.exists():
        progress, state = load_checkpoint(checkpoint)
        learner.restore(state)
    saved_at = time.monotonic()

    for epoch in range(progress.steps // len(sampler), recipe.epochs):
        batches = sampler.epoch(epoch)
        for start in range(progress.steps % len(sampler), len(sampler), block):
            steps = batches[start : start + block]
            learner.loss.reset_solver_state()
            began = time.perf_counter()
            progress.epoch_loss += learner.run(steps, progress.steps, total)
            progress.seconds += time.perf_counter() - began
            progress.steps += len(steps)
            if not math.isfinite(progress.epoch_loss):
                progress.diverged = True
                return progress

            epoch_ended = progress.steps % len(sampler) == 0
            if epoch_ended:
                loss, progress.epoch_loss = progress.epoch_loss / len(sampler), 0.0
                progress.history.append({"epoch": epoch + 1, "loss": loss, **evaluate(epoch + 1)})
            due = epoch_ended or time.monotonic() - saved_at > CHECKPOINT_SECONDS
            if checkpoint and saves and due:
                save_checkpoint(checkpoint, progress, learner.state())
                saved_at = time.monotonic()
            report(progress, total)
    return progress
