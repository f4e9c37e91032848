"""The four problems of the paper's Table 1, solved by its Algorithm 1.

A problem is a threshold rule, an objective and a surrogate. Algorithm 1 applies the rule to the
minibatch, and lets the gradient flow through the sample that is the threshold.
"""

import warnings
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from dtp.base_loss import Loss, masked_mean
from dtp.losses.thresholds import KthHighest, TopShare

Objective = Literal["false_negatives", "false_positives"]

SURROGATES: dict[str, Callable[[Tensor], Tensor]] = {
    "quadratic": lambda z: torch.relu(1 + z).square(),
    "hinge": lambda z: torch.relu(1 + z),
}


class AccuracyAtTop(Loss):
    """The mean surrogate of the samples on the wrong side of a threshold taken from the batch."""

    replayable = masks_unlabelled = True

    def __init__(
        self,
        rule: KthHighest | TopShare,
        objective: Objective,
        surrogate: str,
        check_every: int,
        gather: bool = True,
    ) -> None:
        super().__init__(check_every, gather)
        if surrogate not in SURROGATES:
            raise ValueError(f"surrogate must be one of {list(SURROGATES)}, not {surrogate!r}")
        self.rule, self.objective, self.surrogate = rule, objective, surrogate

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        negative = self.negatives(positive)
        return self.objective_at(self.rule(scores, positive, negative), scores, positive, negative)

    def objective_at(
        self, position: Tensor, scores: Tensor, positive: Tensor, negative: Tensor
    ) -> Tensor:
        """The objective when the sample at `position` is the threshold; 0 if a class is absent."""
        threshold, surrogate = scores.index_select(0, position), SURROGATES[self.surrogate]
        if self.objective == "false_negatives":
            return masked_mean(surrogate(threshold - scores), positive & negative.any())
        return masked_mean(surrogate(scores - threshold), negative & positive.any())

    def pick_negative(self, negative_scores: Tensor) -> Tensor | None:
        if (self.rule.among, self.objective) != ("negatives", "false_negatives"):
            return None
        return self.rule(negative_scores, torch.zeros_like(negative_scores, dtype=torch.bool))


class TopPush(AccuracyAtTop):
    """Push the positives above the highest negative."""

    def __init__(
        self, *, surrogate: str = "quadratic", check_every: int = 100, gather: bool = True
    ) -> None:
        super().__init__(KthHighest("negatives"), "false_negatives", surrogate, check_every, gather)


class PatMatNP(AccuracyAtTop):
    """Push the positives above all but the top share `tau` of the negatives."""

    def __init__(
        self,
        tau: float = 0.01,
        *,
        surrogate: str = "quadratic",
        check_every: int = 100,
        gather: bool = True,
    ) -> None:
        super().__init__(
            TopShare("negatives", tau), "false_negatives", surrogate, check_every, gather
        )

    def check_batch_size(self, negatives: int) -> None:
        assert isinstance(self.rule, TopShare)
        if self.rule.rank_among(negatives) == 1:
            warnings.warn(
                f"among a batch's {negatives} negatives, the threshold for tau={self.rule.tau} is "
                "the highest, so PatMatNP acts as TopPush; give a batch more than "
                f"{1 / self.rule.tau:,.0f} negatives, or raise tau",
                stacklevel=2,
            )


class PrecAtRec(AccuracyAtTop):
    """Push the negatives below the top share `tau` of the positives: precision at that recall."""

    def __init__(
        self,
        tau: float,
        *,
        surrogate: str = "quadratic",
        check_every: int = 100,
        gather: bool = True,
    ) -> None:
        super().__init__(
            TopShare("positives", tau), "false_positives", surrogate, check_every, gather
        )


class RecAtK(AccuracyAtTop):
    """Push the positives above the `k`-th highest score of the batch."""

    def __init__(
        self,
        k: int,
        *,
        surrogate: str = "quadratic",
        check_every: int = 100,
        gather: bool = True,
    ) -> None:
        super().__init__(KthHighest("all", k), "false_negatives", surrogate, check_every, gather)
