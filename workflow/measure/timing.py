"""Time a method's step, as in the paper and as we run it, without warm-up or evaluation."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from dtp.trainer.loop import BLOCK_SAMPLES, Learner
from workflow.engines.learners import JobSettings, make_learner
from workflow.running.machine import Machine
from workflow.running.outcome import Outcome

WARM_UP_STEPS = 4  # enough to compile, and to capture a CUDA graph
MOST_BYTES = 300_000_000
TURNS = "DTP_TURNS"  # names the socket on which a process is given its turns


class _Thinned(Prepared):
    """Each timed step keeps its own copy of the inputs on a GPU, and eight of SVHN take 15 GB."""

    def array(self, split: str, name: str) -> Any:
        size = sum(path.stat().st_size for path in self.folder.glob("train_inputs.npy"))
        return super().array(split, name)[:: 1 + size // MOST_BYTES]


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    rows, data = data.facts["counts"]["train"]["rows"], _Thinned(data.folder)
    labels = data.array("train", "labels")
    variants = {"paper": {**settings["as_in_paper"], "shortcuts": False}, "ours": {}}
    measurements = []
    for batch_size in settings["batch_sizes"]:
        sampler = BalancedSampler(labels, batch_size, seed=1)
        timers, rounds = {}, []
        _wait_for_turn()
        for variant, changes in variants.items():
            learner = make_learner({**settings, **changes, "batch_size": batch_size}, data, machine)
            timers[variant] = step_timer(learner, sampler, settings["round_seconds"])
        for _ in range(settings["rounds"]):
            _wait_for_turn()
            rounds.append([timer() for timer in timers.values()])
        shared = {"batch_size": batch_size, "steps_per_epoch": max(1, rows // batch_size)}
        measurements += [
            {"variant": variant, **shared, "seconds_per_step": list(seconds)}
            for variant, seconds in zip(timers, zip(*rounds, strict=True), strict=True)
        ]
    return Outcome({"hardware": learner.hardware(), "measurements": measurements})


def _wait_for_turn() -> None:
    if line := os.environ.get(TURNS):
        os.write(int(line), b".")
        os.read(int(line), 1)


def step_timer(learner: Learner, sampler: BalancedSampler, seconds: float) -> Callable[[], float]:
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
    if (estimate := take(1)) < seconds:
        take(WARM_UP_STEPS)
        estimate = take(WARM_UP_STEPS)
    steps = max(1, round(seconds / estimate))
    steps = steps if steps < block / 2 else block * max(1, round(steps / block))  # as in training
    return lambda: take(steps)
