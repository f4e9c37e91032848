"""Threshold rules: the function G of the paper. The threshold is always one of the scores.

A rule returns that score's position, with shape (1,). Taking it by position gives the whole
gradient to one sample even among ties, and reads nothing back from the device.
"""

from dataclasses import dataclass
from typing import Literal, TypeVar

import torch
from torch import Tensor

Group = Literal["positives", "negatives", "all"]
Count = TypeVar("Count", int, Tensor)


def members(group: Group, positive: Tensor, negative: Tensor | None) -> Tensor:
    """Without a mask of the negatives, they are all the samples that are not positive."""
    if group == "positives":
        return positive
    negative = ~positive if negative is None else negative
    return negative if group == "negatives" else positive | negative


@dataclass(frozen=True)
class KthHighest:
    """The k-th highest score of a group, or its lowest if it has fewer than k."""

    among: Group
    k: int = 1

    def __post_init__(self) -> None:
        if self.k < 1 or self.k != int(self.k):
            raise ValueError(f"k must be a whole number from 1, but is {self.k}")

    def __call__(self, scores: Tensor, positive: Tensor, negative: Tensor | None = None) -> Tensor:
        group = members(self.among, positive, negative)
        if self.k == 1:
            return _only(scores, group).argmax(0, keepdim=True)
        return _at_rank(scores, group, group.sum().clamp(max=self.k))


@dataclass(frozen=True)
class TopShare:
    """The ⌈tau n⌉-th highest of a group's n scores."""

    among: Group
    tau: float

    def __post_init__(self) -> None:
        if not 0 < self.tau <= 1:
            raise ValueError(f"tau must be above 0 and at most 1 (1% is 0.01), but is {self.tau}")

    def __call__(self, scores: Tensor, positive: Tensor, negative: Tensor | None = None) -> Tensor:
        group = members(self.among, positive, negative)
        return _at_rank(scores, group, self.rank_among(group.sum()))

    def rank_among(self, count: Count) -> Count:
        # In whole numbers, because 0.07 * 100 rounds to above 7, and its ceiling would be 8.
        scale = 10**10
        return (count * round(self.tau * scale) + scale - 1) // scale


def _only(scores: Tensor, group: Tensor) -> Tensor:
    return torch.where(group, scores.detach(), -torch.inf)


def _at_rank(scores: Tensor, group: Tensor, rank: Tensor) -> Tensor:
    order = _only(scores, group).argsort(descending=True, stable=True)
    return order.index_select(0, (rank - 1).clamp(min=0).reshape(1))
