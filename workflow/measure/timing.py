"""Time a method's step, as in the paper and as we run it, without warm-up or evaluation."""

import os
from pathlib import Path
from typing import Any

from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from workflow.engines.learners import JobSettings, make_learner
from workflow.measure.step_timer import step_timer
from workflow.running.machine import Machine
from workflow.running.recording import Outcome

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
