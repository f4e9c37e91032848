"""The contract of a method that needs more than a batch's scores and labels."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dtp.base_loss import Loss
from dtp.labels import positive_mask
from dtp.sampling import BalancedSampler, Rows, batch_labels
from dtp.trainer import distributed
from dtp.trainer.augmentation import without_views
from dtp.trainer.recipe import Recipe


class TrainingContext:
    """What a method may ask of the run that trains it. All its tensors are on the run's device."""

    #: The number of steps that the run has taken, and the learning rate of the next.
    steps, rate = 0, 0.0
    batch: Tensor  # this step's rows, each with its view

    def __init__(
        self,
        labels: Any,
        parameters: Sequence[Tensor],
        score: Callable[[Tensor, bool], Tensor],
        seed: int,
    ) -> None:
        self.parameters = parameters  # the network's trainable ones
        self._labels, self._device = labels, parameters[0].device
        self._score, self._seed = score, seed

    @cached_property
    def positive(self) -> Tensor:
        """For each training row, whether it is positive. Validation rows are not among them."""
        return torch.from_numpy(positive_mask(self._labels)).to(self._device)

    @property
    def rows(self) -> Tensor:
        """The row numbers of the scores that `value` is given. An image's views share its own."""
        return without_views(self.batch)

    def score(self, rows: Tensor | Rows, graph: bool = False) -> Tensor:
        """The scores of these training rows, with the network in evaluation mode.

        With `graph`, they can be differentiated, and take the memory of a batch of that size.
        """
        return self._score(torch.as_tensor(rows, device=self._device), graph)

    def gradient(self, value: Tensor) -> list[Tensor]:
        """The gradient of a function of scores, for each of `parameters`. It leaves `.grad` be."""
        parts = torch.autograd.grad(
            value, list(self.parameters), retain_graph=True, materialize_grads=True
        )
        return distributed.summed(parts)

    def random(self) -> np.random.Generator:
        """A generator that depends only on the seed and `steps`, so that a run resumes exactly."""
        return np.random.default_rng([self._seed, 4, self.steps])


class TrainingMethod(Loss):
    """A loss with hooks into its training. Write `value`, and only the hooks that you need.

    A step calls `enhance`, `value`, the backward pass, `adjust_gradients`, the optimiser and
    `after_step`, in this order. Keep all state in buffers, parameters or submodules: they are
    checkpointed, and parameters are trained at the network's rate, without its penalty.
    """


class EpochBatches:
    """Calls a method's `start_epoch`, and keeps the batches that it chose for a checkpoint."""

    def __init__(self, method: Loss, recipe: Recipe) -> None:
        self._method, self._positive = method, method.trainer.positive.cpu().numpy()
        self._sampler = BalancedSampler(self._positive, recipe.batch_size, recipe.seed)
        self.chosen: dict[str, Tensor] = {}

    def instead_of(self, batches: Rows, done: int) -> Rows:
        """The batches to take after `done` steps."""
        steps = len(self._sampler)
        if -done % steps < len(batches):
            self._start_epoch(-(-done // steps))
        if not self.chosen:
            return batches
        return self.chosen["batches"][np.arange(done, done + len(batches)) % steps].cpu().numpy()

    def _start_epoch(self, epoch: int) -> None:
        drawn = self._sampler.epoch(epoch)
        chosen, self.chosen = self._method.start_epoch(epoch, drawn), {}
        if chosen is None:
            return
        batches = torch.as_tensor(chosen).cpu().long()
        labels = batch_labels(drawn.shape[1])
        if batches.shape != drawn.shape or (self._positive[batches.numpy()] != labels).any():
            raise ValueError(
                f"start_epoch must return row numbers of shape {drawn.shape}, with "
                f"{labels.sum()} positives and then only negatives in each batch"
            )
        self.chosen = {"batches": batches}
