"""AP-Perf (Fathony and Kolter, 2020): the true positive rate, subject to FPR <= tau."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dtp.base_loss import Loss

# Beyond this the solvers lose all precision, and the run counts as diverged.
LARGEST_SCORE = 1e9


class Solver(Protocol):
    def solve(
        self, scores: NDArray[np.float64], positive: NDArray[np.bool_]
    ) -> tuple[float, NDArray[np.float64]]:
        """The game's value, and the chance that the adversary labels each sample positive."""

    def forget(self) -> None:
        """Drop what earlier games left behind."""


class APPerf(Loss):
    """The value of a game against an adversary who chooses the labels.

    As in the `ap-perf` package, the gradient is summed over the batch and not averaged.
    """

    def __init__(self, solver: Solver) -> None:
        super().__init__()
        self.solver = solver

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        values, labels = scores.detach().double().cpu().numpy(), positive.cpu().numpy()
        if not (np.abs(values) < LARGEST_SCORE).all():
            return scores.sum() * torch.nan
        if labels.all() or not labels.any():
            return scores.sum() * 0
        game, marginals = self.solver.solve(values, labels)
        gradient = torch.from_numpy(marginals - labels).to(scores)
        return gradient @ (scores - scores.detach()) - float(game + values @ labels)

    def reset_solver_state(self) -> None:
        # Where the optimum is not unique, the answer depends on where the solver starts.
        self.solver.forget()


def make_loss(settings: Mapping[str, Any]) -> APPerf:
    if settings["ap_solver"] == "package":
        from baselines.ap_perf_package import PackageSolver

        return APPerf(PackageSolver(settings["tau"]))
    from baselines.ap_perf_program import LinearProgram

    return APPerf(LinearProgram(settings["tau"]))
