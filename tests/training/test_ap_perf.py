# ruff: noqa: E402
from itertools import product

import numpy as np
import pytest
import torch

MetricLayer = pytest.importorskip("ap_perf").MetricLayer
pytest.importorskip("highspy")

from scipy.optimize import linprog

from baselines import ap_perf_program
from baselines.ap_perf import APPerf
from baselines.ap_perf_package import PackageSolver
from baselines.ap_perf_program import LinearProgram


def with_solver(solver):
    loss = APPerf(0.01)
    loss.solver = solver
    return loss


def game(seed, n):
    random = np.random.default_rng(seed)
    positive = random.permutation(n) < n // 2
    return 0.15 * random.normal(size=n) + 0.05 * positive, positive


def value_of_the_full_game(scores, positive, tau):
    """The predictor's best mix of all 2ⁿ labellings, against the adversary's best reply."""
    labellings = np.array(list(product([0, 1], repeat=len(scores))))
    counts = labellings.sum(axis=1)
    recall = labellings @ labellings.T / np.maximum(counts, 1)
    recall[0, 0] = 1  # nothing is predicted, and nothing is there
    payoff = recall - labellings @ scores
    rows = np.vstack([np.c_[-payoff.T, np.ones(len(counts))], [*labellings @ ~positive, 0]])
    limits = [*np.zeros(len(counts)), tau * (~positive).sum()]
    bounds = [(0, None)] * len(counts) + [(None, None)]
    total = [[*np.ones(len(counts)), 0]]
    return -linprog([*np.zeros(len(counts)), -1], rows, limits, total, [1], bounds).fun


@pytest.mark.parametrize("tau", [0.01, 0.4])
def test_the_linear_program_has_the_full_games_value(tau):
    solver = LinearProgram(tau)
    for seed in range(8):  # from the second on, it starts at the last basis
        scores, positive = game(seed, 6)
        expected = value_of_the_full_game(scores, positive, tau)
        assert solver.solve(scores, positive)[0] == pytest.approx(expected, abs=1e-9)


def test_the_gradient_is_the_losss_own_and_is_summed():
    scores, positive = map(torch.from_numpy, game(0, 8))
    loss = APPerf(0.01)
    assert torch.autograd.gradcheck(lambda s: 3 * loss(s, positive), scores.requires_grad_())


def gradient(loss, seed):
    scores, positive = map(torch.from_numpy, game(seed, 8))
    return torch.autograd.grad(loss(scores.requires_grad_(), positive.double()), scores)[0]


@pytest.mark.slow
def test_the_gradient_is_the_packages_once_that_converges():
    exact = gradient(APPerf(0.01), 1)
    assert exact.abs().max() > 0.1
    package = gradient(with_solver(PackageSolver(0.01, iterations=1000)), 1)
    torch.testing.assert_close(exact, package, atol=0.01, rtol=0)


@pytest.mark.slow
def test_with_the_packages_solver_the_gradient_is_its_own_layers():
    solver = PackageSolver(0.01)
    ours = gradient(with_solver(solver), 0)
    torch.testing.assert_close(
        ours, gradient(MetricLayer(solver._metrics[4]), 0), atol=1e-6, rtol=0
    )


def test_diverged_scores_give_a_diverged_loss():
    scores, labels = torch.tensor([1e30, 0.0]), torch.tensor([1, 0])
    assert APPerf(0.01)(scores, labels).isnan()


def test_a_solver_that_stalls_hands_over_to_the_defaults(monkeypatch):
    monkeypatch.setitem(ap_perf_program._QUICK, "simplex_iteration_limit", 1)
    scores, positive = game(0, 6)
    expected = value_of_the_full_game(scores, positive, 0.01)
    assert LinearProgram(0.01).solve(scores, positive)[0] == pytest.approx(expected, abs=1e-9)
