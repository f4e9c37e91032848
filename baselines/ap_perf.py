"""AP-Perf (Fathony and Kolter, 2020): the true positive rate, subject to FPR <= tau."""

import numpy as np
import torch
from torch import Tensor

from dtp.base_loss import Loss

# Beyond this the solvers lose all precision, and the run counts as diverged.
LARGEST_SCORE = 1e9


class APPerf(Loss):
    """The value of a game against an adversary who chooses the labels.

    As in the `ap-perf` package, the gradient is summed over the batch and not averaged.
    """

    def __init__(self, tau: float, ap_solver: str = "exact") -> None:
        super().__init__()
        # Each is imported only when it is chosen, since a machine may lack the other's package.
        if ap_solver == "package":
            from baselines.ap_perf_package import PackageSolver as Solver
        else:
            from baselines.ap_perf_program import LinearProgram as Solver  # type: ignore[assignment]
        self.solver = Solver(tau)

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
