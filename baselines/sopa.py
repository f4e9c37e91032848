"""SOPA and SOPA-s (Zhu, Li, Wang, Wu and Yang, 2022): the partial AUC, from weighted pairs."""

import math

import torch
from torch import Tensor

from dtp.base_loss import Loss
from dtp.losses.at_top import SURROGATES

CUT_OFF_RATE = 0.1  # the authors' η
NEWEST_SHARE = 0.9  # of the running mean: the authors' γ


class PairMethod(Loss):
    u: Tensor  # by training row

    def start(self) -> None:
        self.register_buffer("u", self.trainer.parameters[0].new_zeros(len(self.trainer.positive)))

    def pair_losses(self, scores: Tensor, positive: Tensor) -> Tensor:
        """The squared hinge on sigmoid scores: a row for each positive, a column a negative."""
        scores = torch.sigmoid(scores)
        return SURROGATES["quadratic"](scores[~positive] - scores[positive, None])


class SOPA(PairMethod):
    """A positive learns from the pairs whose loss is above its own cut-off u, which moves until
    that is a share `beta` of them."""

    def __init__(self, beta: float) -> None:
        super().__init__()
        self.beta = beta

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        losses, rows = self.pair_losses(scores, positive), self.trainer.rows[positive]
        counted = (losses > self.u[rows, None]).to(losses.dtype)
        self.u[rows] -= CUT_OFF_RATE * (1 - counted.mean(dim=1) / self.beta)
        return (counted * losses).mean() / self.beta


class SoftSOPA(PairMethod):
    """A pair's weight is exp(loss / temperature), over its positive's running mean of that. Its u
    is the logarithm of that mean, which itself would overflow at a low temperature."""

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
