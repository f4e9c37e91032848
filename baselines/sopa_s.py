"""SOPA-s (Zhu, Li, Wang, Wu and Yang, 2022): SOPA with soft weights on the pairs.

A pair's weight is exp(loss / temperature), over its positive's running mean u of that. The lower
the temperature, the more the highest negatives count.
"""

import math

import torch
from torch import Tensor

from baselines.pairs import PairMethod

NEWEST_SHARE = 0.9  # of the running mean: the authors' γ


class SoftSOPA(PairMethod):
    """It keeps the logarithm of u, which itself would overflow at a low temperature."""

    def __init__(self, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature

    def start(self) -> None:
        super().start()
        self.u.fill_(-math.inf)

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        losses, rows = self.pair_losses(scores, positive), self.trainer.rows[positive]
        logits = losses.detach() / self.temperature
        newest = logits.logsumexp(dim=1) + math.log(NEWEST_SHARE / losses.shape[1])
        means = self.u[rows] = torch.logaddexp(self.u[rows] + math.log(1 - NEWEST_SHARE), newest)
        return ((logits - means[:, None]).exp() * losses).mean()
