"""AP-Perf's game, solved by its authors' `ap-perf` package with ADMM."""

from typing import Any

import numpy as np
from ap_perf import PerformanceMetric
from numpy.typing import NDArray


class _RecallUnderBudget(PerformanceMetric):  # type: ignore[misc]
    # The package knows only >=. Written as tn / an >= 1 - tau, it is silently infeasible.
    def __init__(self, false_positives: float) -> None:
        super().__init__()
        self.false_positives = false_positives

    def define(self, matrix: Any) -> Any:
        return matrix.tp / matrix.ap

    def constraint(self, matrix: Any) -> Any:
        return -matrix.fp >= -self.false_positives


class PackageSolver:
    def __init__(self, tau: float, iterations: int = 100) -> None:
        """The package's default of 100 iterations stops short of the optimum."""
        self._tau, self._iterations = tau, iterations
        self._metrics: dict[int, _RecallUnderBudget] = {}

    def solve(
        self, scores: NDArray[np.float64], positive: NDArray[np.bool_]
    ) -> tuple[float, NDArray[np.float64]]:
        negatives = int((~positive).sum())
        if negatives not in self._metrics:
            metric = self._metrics[negatives] = _RecallUnderBudget(float(self._tau * negatives))
            metric.initialize()
            metric.enforce_special_case_positive()
        value, marginals = self._metrics[negatives].objective(
            scores, positive.astype(np.float64), max_iter=self._iterations
        )
        return float(value), marginals

    def forget(self) -> None:
        """The package starts every game afresh."""
