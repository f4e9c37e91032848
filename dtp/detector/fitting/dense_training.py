"""Training the network for rows of numbers."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from dtp.detector.fitting import Options
from dtp.detector.fitting.dense import LAYERS
from dtp.detector.fitting.groups import Mask
from dtp.detector.fitting.methods import Task, train_network
from dtp.detector.fitting.selection import Candidate
from dtp.detector.fitting.splits import Split
from dtp.trainer.learner import array_fetch
from dtp.trainer.networks import Network


class _Gated(nn.Module):
    """A factor on each input. Penalising it with the weights switches useless inputs off."""

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        self.gate = nn.Parameter(torch.ones(width))
        with torch.random.fork_rng([]):  # torch draws weights of its own before they are replaced
            self.network = Network(LAYERS, (width,), seed)

    def forward(self, inputs: Tensor) -> Tensor:
        scores: Tensor = self.network(inputs * self.gate)
        return scores


def train_dense(
    inputs: NDArray[np.float32], positive: Mask, split: Split, options: Options
) -> tuple[Candidate, dict[str, Any]]:
    """The chosen method, with weights that `dense_scores` takes."""
    # As with a prior, the penalty fades as the rarer class grows.
    rarer = int(np.bincount(positive[split.train], minlength=2).min())
    penalty = 4 / (rarer + 100)
    task = Task(
        network=lambda: _Gated(inputs.shape[1], options.seed),
        fetch=array_fetch(inputs),
        batch_size=256,
        epochs=20,
        enough_steps=600,
        lr=2e-2,
        continued_lr=2e-3,
        penalties=(penalty, penalty / 5),
    )
    choice, report = train_network(task, positive, split, options)
    weights = {name.removeprefix("network.layers."): w for name, w in choice.weights.items()}
    weights["0.weight"] = weights["0.weight"] * weights.pop("gate")
    return choice._replace(weights=weights), report
