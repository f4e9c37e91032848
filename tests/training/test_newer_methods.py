"""The four methods that came after the paper, against their definitions and their authors' code."""

import numpy as np
import pytest
import torch
import toys
from scipy.optimize import brentq
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from baselines.ico import ICO
from baselines.patmat_np_smooth import SmoothPatMatNP
from baselines.sopa import SOPA, SoftSOPA
from dtp import BalancedSampler, metrics
from dtp.losses.at_top import SURROGATES
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner
from workflow.running.machine import Machine

NEWER = ["patmat_np_smooth", "ico", "sopa", "sopa_s"]
BATCHES = torch.from_numpy(BalancedSampler(toys.samples(toys.PLAIN)[1], 16).epoch(0))
POSITIVE = torch.arange(16) < 8


def slopes(function, point, step=1e-6):
    """By central differences."""
    moves = torch.eye(len(point), dtype=point.dtype) * step
    return point.new_tensor([function(point + m) - function(point - m) for m in moves]) / (2 * step)


def root(function):
    return brentq(function, -1e7, 1e7, xtol=1e-13, maxiter=500)


@pytest.mark.parametrize("surrogate", SURROGATES)
@pytest.mark.parametrize(("tau", "theta"), [(0.01, 1.0), (0.3, 1.0), (0.01, 0.1), (0.01, 0.01)])
def test_smooth_patmat_follows_its_implicit_threshold(surrogate, tau, theta):
    penalty = SURROGATES[surrogate]

    def objective(scores):
        threshold = root(lambda t: penalty(theta * (scores[~POSITIVE] - t)).mean().item() - tau)
        return penalty(threshold - scores[POSITIVE]).mean().item()

    scores = torch.tensor(np.random.default_rng(0).normal(size=16), requires_grad=True)
    value = SmoothPatMatNP(tau, theta, surrogate)(scores, POSITIVE)
    value.backward()
    assert value.item() == pytest.approx(objective(scores.detach()))
    torch.testing.assert_close(scores.grad, slopes(objective, scores.detach()), atol=1e-4, rtol=0)


@pytest.mark.parametrize("sharpness", [0.1, 3.0])
def test_ico_follows_its_implicit_threshold(sharpness):
    ico, rows = ICO(0.1, sharpness), BATCHES[0]
    learner = toys.double_learner(ico, toys.PLAIN, batch_size=16, lr=1e-4, penalty=0)
    parameters = list(learner.model.parameters())
    start = parameters_to_vector(parameters).detach()
    negatives = ico.trainer.score((~ico.trainer.positive).nonzero()[:, 0])
    quantile = negatives.sort(descending=True)[0][15 - 1].item()  # a tenth of 150
    learner.step(rows)
    gradient = parameters_to_vector([parameter.grad for parameter in parameters])
    end = parameters_to_vector(parameters).detach()

    def rate(weights, threshold, among, sign=1):
        vector_to_parameters(weights, parameters)
        margins = sign * sharpness * (ico.trainer.score(rows)[among] - threshold)
        return margins.exp().log1p().mean().item()

    def threshold(weights):
        return brentq(lambda t: rate(weights, t, ~POSITIVE) - kept, -9, 9, xtol=1e-14)

    kept = rate(start, quantile, ~POSITIVE)
    expected = slopes(lambda weights: rate(weights, threshold(weights), POSITIVE, -1), start)
    assert expected.norm() > 0.01
    torch.testing.assert_close(gradient, expected, atol=1e-7, rtol=0)
    assert ico.threshold.item() - quantile == pytest.approx(threshold(end) - quantile, rel=1e-2)


def by_definition(method):
    """Pair by pair. Gives the loss of sigmoid scores, their labels and their row numbers."""
    u = {}

    def loss(scores, positive, rows):
        terms = []
        for score, row in zip(scores[positive], rows[positive].tolist(), strict=True):
            pairs = torch.relu(1 + scores[~positive] - score) ** 2
            if method == "sopa":
                weights = (pairs > u.get(row, 0)).double() / 0.25
                u[row] = u.get(row, 0) - 0.1 * (1 - weights.mean())
            else:
                weights = (pairs.detach() / 0.5).exp()
                u[row] = 0.1 * u.get(row, 0) + 0.9 * weights.mean()
                weights = weights / u[row]
            terms.append(weights * pairs)
        return torch.stack(terms).mean()

    return loss


def by_libauc(method):
    losses = pytest.importorskip("libauc.losses", reason="needs LibAUC")
    if method == "sopa":
        loss = losses.pAUC_CVaR_Loss(200, 50, beta=0.25, device="cpu")
    else:
        loss = losses.pAUC_DRO_Loss(200, Lambda=0.5, device="cpu")
    loss.u_pos = loss.u_pos.double()
    return lambda scores, positive, rows: loss(scores, positive.double(), rows)


@pytest.mark.parametrize("reference", [by_definition, by_libauc])
@pytest.mark.parametrize("method", ["sopa", "sopa_s"])
def test_sopa_has_its_references_gradients(method, reference):
    theirs, ours = reference(method), SOPA(0.25) if method == "sopa" else SoftSOPA(0.5)
    learner = toys.double_learner(ours, toys.PLAIN, batch_size=16, lr=0.01)
    parameters = list(learner.model.parameters())
    for rows in BATCHES.repeat(4, 1):  # each positive comes often enough for its u to matter
        value = theirs(torch.sigmoid(learner.score(rows)), POSITIVE, rows)
        expected = torch.autograd.grad(value, parameters)
        assert learner.step(rows).item() == pytest.approx(value.item())
        torch.testing.assert_close([p.grad for p in parameters], list(expected), atol=1e-7, rtol=0)


@pytest.mark.parametrize("method", NEWER)
def test_it_learns_and_resumes_exactly(method, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.ico.CORRECTION_STEPS", 5)
    monkeypatch.setattr("baselines.ico.CORRECTION_ROWS", 50)
    data = toys.prepared(tmp_path / "toy", toys.PLAIN)
    settings = toys.settings_of(method, optimizer="adam", epochs=12, lr=0.03)

    def scores(**options):
        learner = DatasetLearner(settings, data, Machine("cpu"))
        train(learner, data.array("train", "labels"), Recipe.from_settings(settings), **options)
        return learner.score_split("test")

    whole = scores()
    assert metrics.auc(data.array("test", "labels"), whole) > 0.8
    assert np.array_equal(toys.stopped_and_resumed(scores, tmp_path, monkeypatch), whole)
