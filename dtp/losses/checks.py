"""What labels mean, and the checks of a user's batches, which seldom read values back."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from dtp.losses.health import COLLAPSED_SPREAD, CollapseWarning, diagnose

ONE_CLASS_BATCHES = 100  # in a row, before a warning
UNLABELLED = -100  # as in torch's own losses


def classes_of(labels: Tensor) -> tuple[Tensor, Tensor]:
    """The masks of the positives and of the negatives. Any other label is in neither."""
    zero = labels == 0
    return labels == 1, torch.where(zero.any(), zero, labels == -1)


class BatchChecks:
    def __init__(self) -> None:
        self._steps, self._size_checked = 0, False
        # Batches in a row that lacked a class: until now, and the most since the last check.
        self._streak = self._longest_streak = torch.tensor(0)
        self._saw_bad_label = torch.tensor(False)

    def step(
        self, scores: Tensor, labels: Tensor, every: int, check_batch_size: Callable[[int], None]
    ) -> None:
        positive, negative = classes_of(labels)
        understood = (positive | negative | (labels == UNLABELLED) | labels.isnan()).all()
        if torch.compiler.is_compiling():
            # A count of steps would compile each step anew. An assertion becomes part of the graph.
            assert understood, "labels must be 0/1, -1/1 or boolean; pass `labels == positive`"
            return
        if scores.is_meta or (scores.is_cuda and torch.cuda.is_current_stream_capturing()):
            return
        self._saw_bad_label = self._saw_bad_label | ~understood
        self._streak = (self._streak + 1) * ~(positive.any() & negative.any())
        self._longest_streak = torch.maximum(self._longest_streak, self._streak)
        if self._steps % every == 0:
            self._check_labels()
            self._check_scores(scores.detach())
            self._check_streak()
            if not self._size_checked and not self._streak:
                self._size_checked = True
                check_batch_size(int(negative.sum()))
        self._steps += 1

    def _check_labels(self) -> None:
        if self._saw_bad_label:
            self._saw_bad_label = torch.tensor(False)
            raise ValueError(
                "labels must be 0/1, -1/1 or boolean, with -100 or NaN for a sample that has none; "
                "pass `labels == positive_value`"
            )

    def _check_scores(self, scores: Tensor) -> None:
        state = diagnose(scores.cpu().numpy())
        if state == "diverged":
            message = (
                "some scores are NaN or infinite; lower the learning rate, or scale the inputs"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        # A new network may start constant, and so may a batch of one class.
        elif state == "collapsed" and self._steps and not self._streak:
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
