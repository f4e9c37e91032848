"""Pat&Mat-NP with its surrogate quantile (Adam, Mácha, Šmídl and Pevný, 2021).

The threshold t solves mean_j l(theta (s_j - t)) = tau over the batch's negatives. So several of
them share its gradient: the smaller theta, the more.
"""

import torch
from torch import Tensor

from dtp.base_loss import Loss
from dtp.losses.at_top import SURROGATES


class SmoothPatMatNP(Loss):
    def __init__(self, tau: float, theta: float, surrogate: str) -> None:
        super().__init__()
        self.tau, self.theta, self.surrogate = tau, theta, surrogate

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        scores = scores.double()  # the threshold lies about 1 / theta above the scores
        threshold = self.threshold(scores[~positive])
        return SURROGATES[self.surrogate](threshold - scores[positive]).mean()

    def threshold(self, negatives: Tensor) -> Tensor:
        """The equation's exact root, so that autograd gives the implicit gradient."""
        # With u = theta s and c = theta t - 1, it reads sum_j max(0, u_j - c)^power = n tau.
        u, budget = (self.theta * negatives).sort(descending=True)[0], self.tau * len(negatives)
        # The terms that count are those of the u_j at which that sum is still under the budget.
        gaps, count = u.detach()[0] - u.detach(), torch.arange(1, len(u) + 1, device=u.device)
        if self.surrogate == "hinge":
            sums = count * gaps - gaps.cumsum(0)
        else:
            sums = count * gaps**2 - 2 * gaps * gaps.cumsum(0) + (gaps**2).cumsum(0)
        u = u[~(sums >= budget)]  # a NaN stays in, so that divergence shows
        share = budget / len(u)
        spread = (u - u.mean()).square().mean()
        c = u.mean() - (share if self.surrogate == "hinge" else torch.sqrt(share - spread))
        return (c + 1) / self.theta
