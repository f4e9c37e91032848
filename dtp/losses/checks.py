"""The checks of a user's training batches, which read values back only now and then."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from dtp.losses.health import COLLAPSED_SPREAD, CollapseWarning, diagnose

ONE_CLASS_BATCHES = 100  # in a row, before a warning


def has_both_classes(positive: Tensor) -> Tensor:
    return positive.any() & ~positive.all()


class BatchChecks:
    def __init__(self) -> None:
        self._steps, self._size_checked = 0, False
        # Batches in a row that lacked a class: until now, and the most since the last check.
        self._streak = self._longest_streak = torch.tensor(0)

    def step(
        self,
        scores: Tensor,
        labels: Tensor,
        positive: Tensor,
        every: int,
        check_batch_size: Callable[[int], None],
    ) -> None:
        if scores.is_meta or (scores.is_cuda and torch.cuda.is_current_stream_capturing()):
            return
        self._streak = (self._streak + 1) * ~has_both_classes(positive)
        self._longest_streak = torch.maximum(self._longest_streak, self._streak)
        if self._steps % every == 0:
            _check_labels(labels)
            self._check_scores(scores.detach(), positive)
            self._check_streak()
            if not self._size_checked and not self._streak:
                self._size_checked = True
                check_batch_size(int((~positive).sum()))
        self._steps += 1

    def _check_scores(self, scores: Tensor, positive: Tensor) -> None:
        state = diagnose(scores.cpu().numpy())
        if state == "diverged":
            message = (
                "some scores are NaN or infinite; lower the learning rate, or scale the inputs"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        # A new network may start constant, and so may a batch of one class.
        elif state == "collapsed" and self._steps and has_both_classes(positive):
            message = (
                f"the scores have collapsed: a whole batch lies within {COLLAPSED_SPREAD}. Try a "
                "lower learning rate, a smaller batch, a few epochs of dtp.BalancedCrossEntropy "
                "first, or dtp.PatMatNP, which tolerates mislabelled negatives"
            )
            warnings.warn(message, CollapseWarning, stacklevel=2)

    def _check_streak(self) -> None:
        if self._longest_streak >= ONE_CLASS_BATCHES:
            message = (
                f"{ONE_CLASS_BATCHES} batches in a row held only one class, and such a batch "
                "teaches nothing; shuffle the data, or draw batches with dtp.BalancedSampler"
            )
            warnings.warn(message, stacklevel=2)
        self._longest_streak = self._streak


def _check_labels(labels: Tensor) -> None:
    values = set(labels.unique().tolist())
    if not (values <= {0, 1} or values <= {-1, 1}):
        raise ValueError(
            f"labels must be 0/1, -1/1 or boolean, but include {sorted(values)[:5]}; "
            "pass `labels == positive_value`"
        )
