"""Algorithm 1's bias against the batch size, at a trained network's fixed weights.

The chance that a batch's highest negative is the r-th highest of all is known exactly, and the
positives are sampled without bias. So the expectations are sums over ranks, not simulations.
"""

from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor

from data.prepared import Prepared
from workflow.engines.learners import DatasetLearner, JobSettings
from workflow.measure.gradients import FrozenNetwork, angle, starting_learner
from workflow.running.machine import Machine
from workflow.running.outcome import Outcome

NEGLIGIBLE_CHANCE = 1e-6  # of all the ranks that are left out together


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    learner = starting_learner(settings, data, machine, folder)
    positive = torch.tensor(np.asarray(data.array("train", "labels")) > 0)
    frozen = FrozenNetwork(learner, positive, settings["surrogate"])
    true, thresholds = frozen.true_gradient(), frozen.scores[frozen.negatives].double().cpu()

    measurements = []
    for batch_size in settings["batch_sizes"]:
        if batch_size // 2 > len(thresholds):
            break
        chances = chance_of_being_highest(len(thresholds), batch_size // 2)
        expected = frozen.gradient(frozen.positives, frozen.negatives[: len(chances)], chances)
        bias = (true - expected).norm() / true.norm()
        measurements.append(
            {
                "batch_size": batch_size,
                "hit_rate": chances[0].item(),
                "threshold_bias": ((thresholds[0] - thresholds[: len(chances)]) @ chances).item(),
                "gradient_bias": bias.item() if bias.isfinite() else None,
                "angle": angle(true, expected),
            }
        )
    hardware = cast(DatasetLearner, learner).hardware()
    return Outcome({"hardware": hardware, "measurements": measurements})


def chance_of_being_highest(population: int, drawn: int) -> Tensor:
    """By rank from the top, in a draw without replacement."""
    left = torch.arange(population, drawn - 1, -1, dtype=torch.float64)
    none_higher = torch.cat([left.new_ones(1), (1 - drawn / left[:-1]).cumprod(0)])
    return (none_higher * drawn / left)[none_higher > NEGLIGIBLE_CHANCE]
