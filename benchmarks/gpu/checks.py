"""Does a method train on this device as the plain step does on the CPU, also resumed or stacked?"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.cases import learner_of
from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from dtp.trainer.group import ways_to_stack
from dtp.trainer.stack import Stack

#: Of the change in all the weights. Rounding can make a pooling take another pixel, which gives up
#: to 0.01, while a graph that keeps its first batch gives about 1.
TOLERANCE = 0.1


def check(method: str, data: Prepared, device: str) -> dict[str, Any]:
    """How far two short epochs end from where they should, as a share of the weights' change."""
    sampler = BalancedSampler(data.array("train", "labels"), seed=1)

    def train(learner: Any, *epochs: int) -> Tensor:
        for epoch in epochs:
            learner.run(sampler.epoch(epoch), epoch * len(sampler), 2 * len(sampler))
        return torch.cat([p.detach().flatten().cpu() for p in learner.model.parameters()])

    plain = learner_of(method, data, "cpu", shortcuts=False)
    start, expected = train(plain), train(plain, 0, 1)
    ours, resumed = (learner_of(method, data, device) for _ in range(2))
    train(ours, 0)
    resumed.restore(ours.state())
    weights = train(ours, 1)
    gaps = {"from_cpu": weights - expected, "resumed": train(resumed, 1) - weights}
    if ways := ways_to_stack(ours):
        runs = [learner_of(method, data, device, seed=seed) for seed in (ours.recipe.seed, 2)]
        train(runs[0], 0), train(runs[1], 0)
        batches = np.stack([sampler.epoch(1), sampler.epoch(2)], axis=1)
        Stack(runs, ways[0]).run(batches, len(sampler), 2 * len(sampler))
        gaps["stacked"] = train(runs[0]) - weights
    shares = {name: float(gap.norm() / (expected - start).norm()) for name, gap in gaps.items()}
    if not all(share <= TOLERANCE for share in shares.values()):
        raise ValueError(f"the weights end too far from where they should: {shares}")
    return {**shares, "cuda_graph": ours.replays}
