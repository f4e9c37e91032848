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

_ADAM = ("exp_avg", "exp_avg_sq", "step")


class Optimizer:
    def __init__(self, penalised: Sequence[Tensor], free: Sequence[Tensor], recipe: Recipe) -> None:
        self.parameters, self._recipe = [*penalised, *free], recipe
        #: For each parameter, under torch's names.
        self.state = [self._new_state(parameter) for parameter in self.parameters]
        pairs = list(zip(self.parameters, self.state, strict=True))
        self._groups = (pairs[: len(penalised)], 2 * recipe.penalty), (pairs[len(penalised) :], 0.0)
        device = penalised[0].device
        self._fused = True if recipe.shortcuts and device.type != "meta" else None
        # A CUDA graph would freeze a number, but reads a tensor anew.
        on_gpu = device.type == "cuda" and recipe.shortcuts
        self._rate = torch.tensor(recipe.lr, device=device) if on_gpu else recipe.lr

    def set_rate(self, rate: float) -> None:
        self._rate = self._rate.fill_(rate) if isinstance(self._rate, Tensor) else rate

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for pairs, decay in self._groups:
            if used := [(p, p.grad, state) for p, state in pairs if p.grad is not None]:
                self._update(*map(list, zip(*used, strict=True)), decay)

    def _update(self, params: list[Any], grads: list[Any], state: list[Any], decay: float) -> None:
        shared: dict[str, Any] = {"lr": self._rate, "weight_decay": decay, "maximize": False}
        if self._recipe.optimizer == "adam":
            means, squares, steps = ([own[name] for own in state] for name in _ADAM)
            usual: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
            adam(params, grads, means, squares, [], steps, fused=self._fused, **usual, **shared)
        else:
            buffers = [own.get("momentum_buffer") for own in state]
            plain = {"momentum": self._recipe.momentum, "dampening": 0.0, "nesterov": False}
            sgd(params, grads, buffers, fused=self._fused, **plain | shared)

    def _new_state(self, parameter: Tensor) -> dict[str, Tensor]:
        if self._recipe.optimizer == "adam":
            step = torch.zeros((), device=parameter.device if self._recipe.shortcuts else "cpu")
            state = torch.zeros_like(parameter), torch.zeros_like(parameter), step
            return dict(zip(_ADAM, state, strict=True))
        return {"momentum_buffer": torch.zeros_like(parameter)} if self._recipe.momentum else {}
