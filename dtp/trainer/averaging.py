"""The mean of a network's weights over the last steps of its training."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor


class WeightAverage:
    def __init__(self, weights: Mapping[str, Tensor], share: float) -> None:
        self._live = {name: each for name, each in weights.items() if each.is_floating_point()}
        self._share = share
        self.means: dict[str, Tensor] = {}

    def add(self, step: int, total: int) -> None:
        """Count the weights after `step`, from 1, if it is among the last of `total`."""
        count = step - (total - round(self._share * total))
        if count == 1:
            self.means = {name: tensor.detach().clone() for name, tensor in self._live.items()}
        elif count > 1:
            for name, mean in self.means.items():
                mean.lerp_(self._live[name].detach(), 1 / count)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Let the network hold the means, if there are any yet."""
        last = {name: self._live[name].detach().clone() for name in self.means}
        self._load(self.means)
        try:
            yield
        finally:
            self._load(last)

    @torch.no_grad()
    def _load(self, tensors: dict[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            self._live[name].copy_(tensor)
