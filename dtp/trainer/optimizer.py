"""torch's SGD and Adam, through their functions.

The classes import torch's compiler, which takes a second, and cost a small network a third of its
step. They also make their state only at the first step, where here it exists from the start.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from dtp.trainer.recipe import Recipe


class Optimizer:
    def __init__(self, penalised: Sequence[Tensor], free: Sequence[Tensor], recipe: Recipe) -> None:
        self.parameters, self._recipe = [*penalised, *free], recipe
        #: For each parameter, under torch's names.
        self.state = [self._new_state(parameter) for parameter in self.parameters]
        pairs = list(zip(self.parameters, self.state, strict=True))
        self._groups = (pairs[: len(penalised)], 2 * recipe.penalty), (pairs[len(penalised) :], 0.0)
        device = penalised[0].device
        self._fused = True if recipe.shortcuts and device.type != "meta" else None
        # A replayed step would freeze a number, but reads a tensor anew.
        dtype = torch.float32 if device.type == "cuda" else torch.float64  # as the kernels want
        self._rate = (
            torch.tensor(recipe.lr, dtype=dtype, device=device) if self._fused else recipe.lr
        )

    def set_rate(self, rate: float) -> None:
        self._rate = self._rate.fill_(rate) if isinstance(self._rate, Tensor) else rate

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for pairs, decay in self._groups:
            used = [_as_stored(p, p.grad, *own.values()) for p, own in pairs if p.grad is not None]
            if used:
                self._update(decay, *map(list, zip(*used, strict=True)))

    def _update(self, decay: float, params: list[Any], grads: list[Any], *state: list[Any]) -> None:
        shared: dict[str, Any] = {"lr": self._rate, "weight_decay": decay, "maximize": False}
        if self._recipe.optimizer == "adam":
            means, squares, steps = state
            usual: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
            adam(params, grads, means, squares, [], steps, fused=self._fused, **usual, **shared)
        else:
            buffers = state[0] if state else [None] * len(params)
            shared |= {"momentum": self._recipe.momentum, "dampening": 0.0, "nesterov": False}
            sgd(params, grads, buffers, fused=self._fused, **shared)

    def _new_state(self, parameter: Tensor) -> dict[str, Tensor]:
        if self._recipe.optimizer == "adam":
            step = torch.zeros((), device=parameter.device if self._recipe.shortcuts else "cpu")
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            return moments | {"step": step}
        return {"momentum_buffer": torch.zeros_like(parameter)} if self._recipe.momentum else {}


def _as_stored(*tensors: Tensor) -> Sequence[Tensor]:
    """A fused step would copy a parameter whose channels lie last, and the tensors beside it."""
    if tensors[0].ndim != 4 or tensors[0].is_contiguous():
        return tensors
    return [tensor.permute(0, 2, 3, 1) if tensor.ndim else tensor for tensor in tensors]
