"""Speed and scale, as wrappers around `score(rows)`. Each still returns every row's score."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.dropout import _DropoutNd
from torch.utils.checkpoint import checkpoint

Score = Callable[[Tensor], Tensor]


def couples_samples(model: nn.Module) -> bool:
    """Whether, in training, a score depends on the rest of the batch."""
    return any(isinstance(module, _BatchNorm) for module in model.modules())


def is_random(model: nn.Module) -> bool:
    """Whether, in training, scoring a sample twice may give two scores."""
    drops = any(isinstance(module, _DropoutNd) and module.p > 0 for module in model.modules())
    return drops or getattr(model, "may_be_random", False)


@torch.no_grad()
def in_chunks(score: Score, rows: Tensor, size: int) -> Tensor:
    """Into one tensor: a list of small results would pin the heap between the large buffers."""
    first = score(rows[:size])
    scores = torch.cat([first, first.new_empty(len(rows) - len(first))])
    for start in range(size, len(rows), size):
        scores[start : start + size] = score(rows[start : start + size])
    return scores


def evaluating(model: nn.Module, score: Score) -> Score:
    """Score with the model in evaluation mode, in the midst of its training."""

    def evaluating_score(rows: Tensor) -> Tensor:
        model.eval()
        try:
            return score(rows)
        finally:
            model.train()

    return evaluating_score


def lazy(score: Score, positives: int, pick: Callable[[Tensor], Tensor | None]) -> Score:
    """Build no graph for the negatives, except for the one that `pick` makes the threshold."""

    def lazy_score(rows: Tensor) -> Tensor:
        with torch.no_grad():
            negatives = score(rows[positives:])
        position = pick(negatives)
        assert position is not None
        again = score(torch.cat([rows[:positives], rows[positives:].index_select(0, position)]))
        # Adds a zero that carries the gradient: the value stays, so the loss picks the same sample.
        negatives = negatives.index_add(0, position, again[-1:] - again[-1:].detach())
        return torch.cat([again[:-1], negatives])

    return lazy_score


def chunked(score: Score, size: int) -> Score:
    """Hold the activations of `size` rows at a time, and compute them again going backward."""

    def chunked_score(rows: Tensor) -> Tensor:
        if len(rows) <= size:
            return score(rows)
        if not torch.is_grad_enabled():
            return in_chunks(score, rows, size)
        return torch.cat([checkpoint(score, c, use_reentrant=False) for c in rows.split(size)])

    return chunked_score
