"""Algorithm 1's bias against the batch size, at a network's fixed weights.

The chance that a batch's highest negative is the r-th highest of all is known exactly, and the
positives are sampled without bias. So the expectations are sums over ranks, not simulations.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from workflow.measure.gradients import FrozenNetwork, angle

NEGLIGIBLE_CHANCE = 1e-6  # of all the ranks that are left out together


def bias_by_batch(frozen: FrozenNetwork, batch_sizes: Iterable[int]) -> Iterator[dict[str, Any]]:
    true, thresholds = frozen.true_gradient(), frozen.scores[frozen.negatives].double().cpu()
    for batch_size in batch_sizes:
        if batch_size // 2 > len(thresholds):
            break
        chances = chance_of_being_highest(len(thresholds), batch_size // 2)
        expected = frozen.gradient(frozen.positives, frozen.negatives[: len(chances)], chances)
        bias = (true - expected).norm() / true.norm()
        yield {
            "batch_size": batch_size,
            "hit_rate": chances[0].item(),
            "threshold_bias": ((thresholds[0] - thresholds[: len(chances)]) @ chances).item(),
            "gradient_bias": bias.item() if bias.isfinite() else None,
            "angle": angle(true, expected),
        }


def chance_of_being_highest(population: int, drawn: int) -> Tensor:
    """By rank from the top, in a draw without replacement."""
    left = torch.arange(population, drawn - 1, -1, dtype=torch.float64)
    none_higher = torch.cat([left.new_ones(1), (1 - drawn / left[:-1]).cumprod(0)])
    return (none_higher * drawn / left)[none_higher > NEGLIGIBLE_CHANCE]
