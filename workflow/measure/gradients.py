"""Gradients of the TopPush objective over a whole training set, at fixed weights."""

import copy

import torch
from torch import Tensor

from dtp.losses.at_top import SURROGATES
from dtp.trainer.learner import Learner
from dtp.trainer.score_wrappers import in_chunks

ROWS_AT_ONCE = 64
PAIRS_AT_ONCE = 2**20


class FrozenNetwork:
    """A copy of a learner's network in evaluation mode, with its scores of the training set."""

    def __init__(self, learner: Learner, positive: Tensor, surrogate: str) -> None:
        self._model, self._fetch = copy.deepcopy(learner.model).eval(), learner.fetch
        self._surrogate = SURROGATES[surrogate]
        rows = torch.arange(len(positive), device=learner.device)
        self.scores = in_chunks(self._score, rows, ROWS_AT_ONCE)
        self.positives, negatives = rows[positive.to(rows.device)], rows[~positive.to(rows.device)]
        #: From the highest down: the first is the true threshold.
        self.negatives = negatives[self.scores[negatives].argsort(descending=True, stable=True)]

    def gradient(
        self, positives: Tensor, thresholds: Tensor, chances: Tensor | None = None
    ) -> Tensor:
        """The paper's sampled gradient, averaged over the threshold rows with these chances."""
        scores = self.scores.double().requires_grad_()
        chances = torch.ones(1) if chances is None else chances
        size = max(1, PAIRS_AT_ONCE // len(positives))
        for rows, share in zip(thresholds.split(size), chances.to(scores).split(size), strict=True):
            losses = self._surrogate(scores[rows, None] - scores[positives]).mean(dim=1)
            (losses @ share).backward()
        assert scores.grad is not None
        # By the chain rule, each row adds its own gradient, times the objective's slope in it.
        self._model.zero_grad()
        for rows in scores.grad.nonzero()[:, 0].split(ROWS_AT_ONCE):
            if len(rows):
                self._score(rows).backward(scores.grad[rows].float())
        parts = [
            torch.zeros_like(p) if p.grad is None else p.grad for p in self._model.parameters()
        ]
        return torch.cat([part.reshape(-1) for part in parts]).double()

    def true_gradient(self) -> Tensor:
        return self.gradient(self.positives, self.negatives[:1])

    def _score(self, rows: Tensor) -> Tensor:
        scores: Tensor = self._model(self._fetch(rows))
        return scores


def angle(first: Tensor, second: Tensor) -> float | None:
    """In degrees, or None if either has no direction."""
    cosine = first @ second / (first.norm() * second.norm())
    return cosine.clamp(-1, 1).arccos().rad2deg().item() if cosine.isfinite() else None
