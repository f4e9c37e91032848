"""What all losses share: the call, its shapes, and checks that stay out of the step."""

import warnings
from typing import TypeVar

import torch
from torch import Tensor, nn

from dtp.health import COLLAPSED_SPREAD, CollapseWarning, diagnose

Inputs = TypeVar("Inputs")


class Loss(nn.Module):
    """`loss(scores, labels)`, with labels 0/1, -1/1 or boolean, and either as (n,) or (n, 1).

    Labels and scores are checked at the first training step and then at every `check_every`-th.
    That is the only time that a value is read back from the device; 0 turns it off.
    """

    #: Whether a CUDA graph may replay the loss: its shapes are fixed, and it stays on the device.
    replayable = False

    def __init__(self, check_every: int = 100) -> None:
        super().__init__()
        self.check_every = check_every
        self._training_steps = 0

    def enhance(self, inputs: Inputs, labels: Tensor) -> tuple[Inputs, Tensor]:
        """The batch to score. Only DeepTopPush adds to it."""
        return inputs, labels

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        """The loss of a vector of scores, given the boolean mask of the positives."""
        raise NotImplementedError

    def pick_negative(self, negative_scores: Tensor) -> Tensor | None:
        """The position, of shape (1,), of the only negative with a gradient, if there is such."""
        return None

    def settle(self) -> None:
        """Drop whatever a `state_dict` cannot hold. Called wherever a run could resume."""

    def forward(self, scores: Tensor, labels: Tensor) -> Tensor:
        scores, labels = as_vector(scores, "scores"), as_vector(labels, "labels")
        if len(scores) != len(labels):
            raise ValueError(
                f"there are {len(scores)} scores but {len(labels)} labels; "
                "pass the labels that `enhance` returned with the inputs"
            )
        # Half precision would tie many scores with the threshold.
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
        if len(scores) == 0:
            return scores.sum()
        if self.is_learning():
            if self.check_every and self._training_steps % self.check_every == 0:
                self._check(scores.detach(), labels)
            self._training_steps += 1
        return self.value(scores, labels.to(scores.device) > 0)

    def is_learning(self) -> bool:
        return self.training and torch.is_grad_enabled()

    def _check(self, scores: Tensor, labels: Tensor) -> None:
        if scores.is_meta or (scores.is_cuda and torch.cuda.is_current_stream_capturing()):
            return
        values = set(labels.unique().tolist())
        if not (values <= {0, 1} or values <= {-1, 1}):
            raise ValueError(
                f"labels must be 0/1, -1/1 or boolean, but include {sorted(values)[:5]}; "
                "pass `labels == positive_value`"
            )
        state = diagnose(scores.cpu().numpy())
        if state == "diverged":
            message = (
                "some scores are NaN or infinite; lower the learning rate, or scale the inputs"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        # A new network may start constant, and so may a batch of one class.
        elif state == "collapsed" and self._training_steps and len(values) == 2:
            message = (
                f"the scores have collapsed: a whole batch lies within {COLLAPSED_SPREAD}. Try a "
                "lower learning rate, a smaller batch, a few epochs of dtp.BalancedCrossEntropy "
                "first, or dtp.PatMatNP, which tolerates mislabelled negatives"
            )
            warnings.warn(message, CollapseWarning, stacklevel=2)


def as_vector(values: Tensor, name: str) -> Tensor:
    if not isinstance(values, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(values).__name__}; use torch.tensor")
    if values.ndim == 2 and values.shape[1] == 1:
        return values[:, 0]
    if values.ndim > 1:
        raise ValueError(
            f"{name} must have shape (n,) or (n, 1), not {tuple(values.shape)}; "
            "give the network one output"
        )
    return values if values.ndim else values.reshape(1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean where `mask` holds, or 0. Indexing by the mask would read its count back."""
    return torch.where(mask, values, 0).sum() / mask.sum().clamp(min=1)


def zero_unless_both_classes(value: Tensor, positive: Tensor) -> Tensor:
    return torch.where(positive.any() & ~positive.all(), value, 0)
