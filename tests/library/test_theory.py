"""The paper's lemma and theorem, by enumerating every minibatch of a tiny problem."""

from itertools import combinations, product
from statistics import NormalDist

import numpy as np
import pytest
import torch

import dtp

POSITIVES, NEGATIVES, IN_BATCH = 5, 6, 3
LABELS = torch.arange(POSITIVES + NEGATIVES) < POSITIVES
BATCHES = [
    [*positives, *negatives]
    for positives, negatives in product(
        combinations(range(POSITIVES), IN_BATCH),
        combinations(range(POSITIVES, POSITIVES + NEGATIVES), IN_BATCH),
    )
]


def gradients(loss, seed):
    """The true gradient and threshold sample, then the sampled gradients and which hit it."""
    torch.manual_seed(seed)
    x, w = torch.randn(len(LABELS), 3).double(), torch.randn(3).double().requires_grad_()

    def on(rows):
        scores = torch.tanh(x[rows] @ w)
        gradient = torch.autograd.grad(loss(scores, LABELS[rows]), w)[0]
        return gradient, rows[loss.rule(scores, LABELS[rows])]

    true, j_star = on(list(range(len(LABELS))))
    sampled, j_hats = zip(*map(on, BATCHES), strict=True)
    return true, j_star, torch.stack(sampled), torch.tensor(j_hats) == j_star


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("loss", [dtp.TopPush(), dtp.PatMatNP(0.5), dtp.PrecAtRec(0.6)])
def test_lemma_1_and_theorem_1(loss, seed):
    true, _, sampled, hit = gradients(loss, seed)
    torch.testing.assert_close(sampled[hit].mean(0), true)
    bias = true - sampled.mean(0)
    assert bias.norm() > 1e-3
    torch.testing.assert_close(bias, (~hit).double().mean() * (true - sampled[~hit].mean(0)))


def test_rec_at_k_has_a_factor_when_the_threshold_is_a_positive():
    """The appendix gives (m-1)/m for m positives in a batch. Exactly, it is that times n/(n-1)."""
    appendix = (IN_BATCH - 1) / IN_BATCH
    exact, cases = appendix * POSITIVES / (POSITIVES - 1), set()
    for seed in range(6):
        true, j_star, sampled, hit = gradients(dtp.RecAtK(1), seed)
        is_positive = bool(LABELS[j_star])
        cases.add(is_positive)
        factor, chance = exact if is_positive else 1, hit.double().mean()
        torch.testing.assert_close(sampled[hit].mean(0), factor * true)
        assert not torch.allclose(sampled[hit].mean(0), appendix * true)
        bias = (1 - chance) * (true - sampled[~hit].mean(0)) + chance * (1 - factor) * true
        torch.testing.assert_close(true - sampled.mean(0), bias)
    assert cases == {True, False}


@pytest.mark.parametrize("tau", [0.01, 0.1])
def test_proposition_1s_variance(tau):
    n, repeats, normal = 5000, 1500, NormalDist()
    true, rule = normal.inv_cdf(1 - tau), dtp.PatMatNP(tau).rule
    samples = torch.from_numpy(np.random.default_rng(0).normal(size=(repeats, n)))
    sampled = torch.cat([scores[rule(scores, torch.zeros(n, dtype=bool))] for scores in samples])
    variance = tau * (1 - tau) / normal.pdf(true) ** 2
    # A variance from 1,500 draws has a standard error of 3.7%.
    assert (n**0.5 * (true - sampled)).var() == pytest.approx(variance, rel=0.12)
