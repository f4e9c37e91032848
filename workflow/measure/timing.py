"""Time the methods' steps, as in the paper and as we run them, without warm-up or evaluation."""

from collections.abc import Sequence
from typing import Any

from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from workflow.measure.learner import DatasetLearner, JobSettings
from workflow.measure.rounds import paired_rounds, training_steps
from workflow.running.machine import Machine, SkipError
from workflow.running.recording import Outcome


def measure(
    methods: Sequence[JobSettings], data: Prepared, machine: Machine
) -> list[Outcome | SkipError]:
    """The methods of one table take turns. One that cannot run here leaves the others be."""
    outcomes: dict[int, Outcome | SkipError] = {}
    shared, labels = methods[0], data.array("train", "labels")
    measurements: list[list[dict[str, Any]]] = [[] for _ in methods]
    for size in shared["batch_sizes"]:
        batches, steps = BalancedSampler(labels, size, seed=1).epoch(0), {}
        for i, settings in enumerate(methods):
            variants = {"paper": {**settings["as_in_paper"], "shortcuts": False}, "ours": {}}
            try:
                for variant, changes in variants.items():
                    timed = {**settings, **changes, "batch_size": size}
                    learner = DatasetLearner(timed, data, machine)
                    steps[i, variant] = training_steps(learner, batches)
                facts = {"hardware": learner.hardware(), "measurements": measurements[i]}
                outcomes[i] = Outcome(facts)
            except SkipError as error:
                outcomes[i] = error
        times = paired_rounds(steps, shared["rounds"], shared["round_seconds"])
        for (i, variant), seconds in times.items():
            counts = {"batch_size": size, "steps_per_epoch": len(batches)}
            measurements[i].append({"variant": variant, **counts, "seconds_per_step": seconds})
    return list(outcomes.values())
