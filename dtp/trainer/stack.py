"""Several runs in one step. At batch 32 a step is mostly overhead, which they can share.

Their weights lie side by side in stacked tensors, and `vmap` applies one run's code to all. Each
run's own tensors become views of those, so it still scores, saves and resumes by itself.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from dtp.base_loss import Loss
from dtp.sampling import Rows
from dtp.trainer.learner import Learner
from dtp.trainer.score_wrappers import Score


class Stack(Learner):
    """A learner of learners that have one recipe and the same inputs. A batch has a row for each.

    They must have taken a step, at which a loss may create its buffers. If `vectorised`, their
    losses are stacked too; otherwise they share the network's pass, and each loss is called alone.
    """

    def __init__(self, learners: Sequence[Learner], vectorised: bool) -> None:
        self.learners, self._vectorised, first = learners, vectorised, learners[0]
        model, holder = _stacked([each.model for each in learners]), Loss()
        if vectorised:
            holder.stacked, holder.replayable = _stacked([each.loss for each in learners]), True
        recipe = replace(first.recipe, flip=False, shift=0)  # `first.fetch` has the views
        super().__init__(model, holder, first.fetch, recipe, first.device, fixed_shapes=True)
        self._parts = _Parts({"model": model, "loss": holder})
        self._tensors = _tensors_of(self._parts)
        self._join_state()
        for each in learners:
            each.stack = self
            each.optimizer.zero_grad()
            vars(each.context).pop("parameters", None)  # a method that asks for them must fail

    def run(self, batches: Rows, done: int, total: int) -> Any:
        losses = super().run(batches, done, total)
        for i, each in enumerate(self.learners):
            if any(parameter.grad is not None for parameter in each.optimizer.parameters):
                raise RuntimeError("the loss reaches the network other than through the scores")
            each.average.means = {name: mean[i] for name, mean in self.average.means.items()}
            for own, shared in zip(each.optimizer.state, self.optimizer.state, strict=True):
                if "step" in own:
                    own["step"].copy_(shared["step"])
        return losses

    def start_block(self, batches: Rows, done: int, total: int) -> Rows:
        own = [each.start_block(batches[:, i], done, total) for i, each in enumerate(self.learners)]
        return super().start_block(np.stack(own, axis=1), done, total)

    def _objective(self, loss: Loss, score: Score, rows: Tensor) -> Tensor:
        if self._vectorised:
            objective = partial(super()._objective, cast(Loss, loss.stacked), score)
            return self._for_each_run(objective, rows)
        labels = []
        for each, own in zip(self.learners, rows, strict=True):
            each.context.steps = self.context.steps
            each.context.batch, own_labels = each.loss.enhance(own, self._labels)
            labels.append(own_labels)
        batches = torch.stack([each.context.batch for each in self.learners])
        scored = zip(self.learners, self._for_each_run(score, batches), labels, strict=True)
        return torch.stack([each.loss(*batch).reshape(()) for each, *batch in scored])

    def _for_each_run(self, function: Score, rows: Tensor) -> Tensor:
        def for_one(tensors: dict[str, Tensor], own: Tensor) -> Tensor:
            after = dict(tensors)
            found: Tensor = functional_call(self._parts, after, (function, own), tie_weights=False)
            if any(after[name] is not tensor for name, tensor in tensors.items()):
                raise RuntimeError("a buffer is replaced, and not updated in place")
            return found

        return vmap(for_one)(self._tensors, rows)

    def _join_state(self) -> None:
        for position, shared in enumerate(self.optimizer.state):
            for name, whole in shared.items():
                parts = [each.optimizer.state[position][name] for each in self.learners]
                if name == "step":
                    whole.copy_(parts[0])
                else:
                    _join(whole, parts)
        means = [each.average.means for each in self.learners]
        self.average.means = {name: torch.stack([own[name] for own in means]) for name in means[0]}


class _Parts(nn.ModuleDict):
    def forward(self, function: Score, rows: Tensor) -> Tensor:
        return function(rows)


def _stacked(modules: Sequence[Any]) -> Any:
    """A copy of the first module that holds the tensors of all, and belongs to no one run."""
    whole = copy.deepcopy(modules[0], {id(getattr(modules[0], "trainer", None)): None})
    parts = [_tensors_of(module) for module in modules]
    for name, tensor in _tensors_of(whole).items():
        tensor.data = tensor.new_empty(len(parts), *parts[0][name].shape)
        _join(tensor, [own[name] for own in parts])
    for layer in whole.modules():
        if type(layer) is nn.Linear:
            layer.forward = partial(_dense, layer)  # type: ignore[method-assign]
    return whole


def _dense(layer: nn.Linear, x: Tensor) -> Tensor:
    """With the weights on the left, a batched product is up to ten times as fast for few outputs,
    and their gradient needs no transposing."""
    y = (layer.weight @ x.mT).mT
    return y if layer.bias is None else y + layer.bias


def _join(whole: Tensor, parts: Sequence[Tensor]) -> None:
    for part, view in zip(parts, whole.detach(), strict=True):
        part.data = view.copy_(part.detach())


def _tensors_of(module: nn.Module) -> dict[str, Tensor]:
    """A tensor under each of its names, but a layer that is used twice only once."""
    found: dict[str, Tensor] = {}
    for name, layer in module.named_modules():
        found.update(layer.named_parameters(name, recurse=False, remove_duplicate=False))
        found.update(layer.named_buffers(name, recurse=False, remove_duplicate=False))
    return found
