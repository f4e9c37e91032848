"""SOPA (Zhu, Li, Wang, Wu and Yang, 2022): the partial AUC up to a false positive rate `beta`.

Each positive learns from the pairs whose loss is above its own cut-off u, which moves until that
is a share `beta` of them.
"""

from torch import Tensor

from baselines.pairs import PairMethod

CUT_OFF_RATE = 0.1  # the authors' η


class SOPA(PairMethod):
    def __init__(self, beta: float) -> None:
        super().__init__()
        self.beta = beta

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        losses, rows = self.pair_losses(scores, positive), self.trainer.rows[positive]
        counted = (losses > self.u[rows, None]).to(losses.dtype)
        self.u[rows] -= CUT_OFF_RATE * (1 - counted.mean(dim=1) / self.beta)
        return (counted * losses).mean() / self.beta
