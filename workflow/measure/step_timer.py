"""Time a learner's step, without its warm-up."""

import time
from collections.abc import Callable

import numpy as np

from dtp.sampling import BalancedSampler
from dtp.trainer.loop import BLOCK_SAMPLES, Steps

WARM_UP_STEPS = 4  # enough to compile, and to capture a CUDA graph
SLOW_STEP_SECONDS = 1.0  # such a step is not worth more warm-up


def step_timer(learner: Steps, sampler: BalancedSampler, seconds: float) -> Callable[[], float]:
    """Warm up, and return a function that trains for about `seconds` and gives a step's share."""
    batches, done = sampler.epoch(0), 0
    block = max(1, BLOCK_SAMPLES // batches.shape[1])

    def take(steps: int) -> float:
        nonlocal done
        rows = batches[np.arange(done, done + steps) % len(batches)]
        began = time.perf_counter()
        for start in range(0, steps, block):
            if not np.isfinite(learner.run(rows[start : start + block], done + start, 10**9)):
                raise ValueError("the training diverged while it was timed")
        done += steps
        return (time.perf_counter() - began) / steps

    take(1)
    if (estimate := take(1)) < max(seconds, SLOW_STEP_SECONDS):
        take(WARM_UP_STEPS)
        estimate = take(WARM_UP_STEPS)
    steps = max(1, round(seconds / estimate))
    steps = steps if steps < block / 2 else block * max(1, round(steps / block))  # as in training
    return lambda: take(steps)
