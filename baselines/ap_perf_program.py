"""AP-Perf's game, solved exactly as a linear program.

Q[i,k] is the chance that the adversary makes k samples positive, sample i among them, and u[k]
the chance of k. With r[i] = Σ_k Q[i,k] / k, k = 1..n, and no variable below zero:

    minimise    v + tau n⁻ λ - Σ_i s[i] Σ_k Q[i,k]
    subject to  Σ_i Q[i,k] = k u[k],   Q[i,k] <= u[k],   u[0] + Σ_k u[k] = 1,   u[0] <= v,
                Σ_{positive i} r[i] + Σ_{negative j} w[j] <= v,   r[j] - λ <= w[j] for negative j
"""

from collections.abc import Iterable, Mapping
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

# Only the costs change between batches, so the primal simplex (4) can go on from the last basis.
# Presolving, scaling and perturbing only slow it here; if it stalls, the defaults take over.
_QUICK = {
    "simplex_strategy": 4,
    "presolve": "off",
    "simplex_scale_strategy": 0,
    "primal_simplex_bound_perturbation_multiplier": 0.0,
    "simplex_iteration_limit": 50_000,
}


class LinearProgram:
    def __init__(self, tau: float) -> None:
        self._tau = tau
        self._models: dict[tuple[int, int], highspy.Highs] = {}

    def solve(
        self, scores: NDArray[np.float64], positive: NDArray[np.bool_]
    ) -> tuple[float, NDArray[np.float64]]:
        """The game's value, and the chance that the adversary labels each sample positive."""
        n, positives = len(scores), int(positive.sum())
        if (n, positives) not in self._models:
            self._models[n, positives] = _model(n, positives, self._tau)
        model = self._models[n, positives]
        # Sorted within each class, one batch's optimum is a few pivots from the last one's.
        order = np.lexsort((scores, ~positive))
        model.changeColsCost(n * n, np.arange(n * n, dtype=np.int32), np.repeat(-scores[order], n))
        if not _solved(model):
            model = _copy(model, options={})
            if not _solved(model):
                raise RuntimeError(
                    f"HiGHS could not solve AP-Perf's game ({model.getModelStatus()}); "
                    "try ap_solver=package"
                )
        marginals = np.empty(n)
        marginals[order] = np.reshape(model.getSolution().col_value[: n * n], (n, n)).sum(axis=1)
        return float(model.getObjectiveValue()), marginals

    def forget(self) -> None:
        self._models = {key: _copy(used, _QUICK) for key, used in self._models.items()}


def _solved(model: highspy.Highs) -> bool:
    model.run()
    return bool(model.getModelStatus() == highspy.HighsModelStatus.kOptimal)


def _empty_model(options: Mapping[str, Any]) -> highspy.Highs:
    model = highspy.Highs()
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        model.setOptionValue(name, value)
    return model


def _copy(model: highspy.Highs, options: Mapping[str, Any]) -> highspy.Highs:
    """The same program, in a solver that has seen nothing."""
    fresh = _empty_model(options)
    fresh.passModel(model.getLp())
    return fresh


def _model(n: int, positives: int, tau: float) -> highspy.Highs:
    """The program for a batch with its positives first, without the costs of Q."""
    counts, negatives = range(1, n + 1), range(positives, n)
    q = {(i, k): i * n + k - 1 for i in range(n) for k in counts}
    u = range(n * n, n * n + n + 1)
    w = {j: u.stop + j - positives for j in negatives}
    v, multiplier = u.stop + len(w), u.stop + len(w) + 1

    model = _empty_model(_QUICK)
    model.addVars(multiplier + 1, np.zeros(multiplier + 1), np.full(multiplier + 1, np.inf))
    model.changeColCost(v, 1.0)
    model.changeColCost(multiplier, tau * len(negatives))

    def require(terms: dict[int, float], lower: float = -np.inf, upper: float = 0.0) -> None:
        columns, factors = np.array(list(terms), np.int32), np.array(list(terms.values()), float)
        model.addRow(lower, upper, len(terms), columns, factors)

    def r(samples: Iterable[int]) -> dict[int, float]:
        return {q[i, k]: 1 / k for i in samples for k in counts}

    for k in counts:
        require({**{q[i, k]: 1 for i in range(n)}, u[k]: -k}, lower=0)
        for i in range(n):
            require({q[i, k]: 1, u[k]: -1})
    require(dict.fromkeys(u, 1), lower=1, upper=1)
    require({u[0]: 1, v: -1})
    require({**r(range(positives)), **dict.fromkeys(w.values(), 1), v: -1})
    for j in negatives:
        require({**r([j]), multiplier: -1, w[j]: -1})
    return model
