"""What SOPA and SOPA-s share: the loss of each pair, and a number for each positive row."""

import torch
from torch import Tensor

from dtp.losses.at_top import SURROGATES
from dtp.trainer.method import TrainingMethod


class PairMethod(TrainingMethod):
    u: Tensor  # by training row

    def start(self) -> None:
        self.register_buffer("u", self.trainer.parameters[0].new_zeros(len(self.trainer.positive)))

    def pair_losses(self, scores: Tensor, positive: Tensor) -> Tensor:
        """The squared hinge on sigmoid scores: a row for each positive, a column a negative."""
        scores = torch.sigmoid(scores)
        return SURROGATES["quadratic"](scores[~positive] - scores[positive, None])
