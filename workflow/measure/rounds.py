"""Time several things in short turns, so that a machine's changing speed meets all alike."""

import time
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from dtp.sampling import Rows
from dtp.trainer.loop import BLOCK_SAMPLES

Name = TypeVar("Name", bound=Hashable)
#: Takes so many steps, and returns when the device is idle.
TakeSteps = Callable[[int], object]

WARM_UP_STEPS = 4  # enough to compile, and to capture a CUDA graph
SLOW_STEP_SECONDS = 1.0  # such a step is not worth more warm-up


def paired_rounds(
    steps: Mapping[Name, TakeSteps], rounds: int, seconds: float
) -> dict[Name, list[float]]:
    """For each name, the seconds of one step in every round. A turn takes about `seconds`."""
    counts = {name: max(1, round(seconds / _warm_step(take))) for name, take in steps.items()}
    found: dict[Name, list[float]] = {name: [] for name in steps}
    names, random = list(steps), np.random.default_rng(0)
    for _ in range(rounds):
        # Shuffled, since a turn is slower after one that has emptied the caches.
        for name in (names[i] for i in random.permutation(len(names))):
            found[name].append(_timed(steps[name], counts[name]))
    return found


def training_steps(learner: Any, batches: Rows) -> TakeSteps:
    """The steps of anything with a learner's `run`, in the loop's blocks, over these batches."""
    done, block = 0, max(1, BLOCK_SAMPLES // batches.shape[-1])

    def take(steps: int) -> None:
        nonlocal done
        end = done + steps
        while done < end:
            if done % block == 0 and hasattr(learner, "loss"):
                learner.loss.reset_solver_state()
            numbers = np.arange(done, min(end, done + block - done % block))
            if not np.isfinite(learner.run(batches[numbers % len(batches)], done, 10**9)).all():
                raise ValueError("the training diverged while it was timed")
            done += len(numbers)

    return take


def _warm_step(take: TakeSteps) -> float:
    take(1)
    if (seconds := _timed(take, 1)) > SLOW_STEP_SECONDS:
        return seconds
    take(WARM_UP_STEPS)
    return _timed(take, WARM_UP_STEPS)


def _timed(take: TakeSteps, steps: int) -> float:
    began = time.perf_counter()
    take(steps)
    return (time.perf_counter() - began) / steps
