"""A list of layers, built in torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from dtp import layers as described
from dtp.layers import Layer
from dtp.records.records import Arrays
from dtp.trainer.fused.convolution import FastConvolution


class Network(nn.Module):
    """Maps a batch of vectors, or of (height, width, channels) images, to a vector of scores.

    With `shortcuts` it computes the same function of the same parameters with less work: its
    convolutions are `FastConvolution`s on images in that `layout`, and two final dense layers act
    as one vector.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        input_shape: Sequence[int],
        seed: int,
        shortcuts: bool = True,
        layout: torch.memory_format = torch.channels_last,
    ) -> None:
        super().__init__()
        weights = described.initial_weights(layers, input_shape, seed)
        shapes = described.shapes(layers, input_shape)
        pools = described.early_pools(layers) if shortcuts else {}
        self.layers = nn.ModuleList(
            FastConvolution(layer, shapes[i], pools.get(i), layout)
            if shortcuts and layer["layer"] == "conv"
            else _module(layer, shapes[i])
            for i, layer in enumerate(layers)
        )
        start = {name: torch.from_numpy(array) for name, array in weights.items()}
        self.layers.load_state_dict(start, strict=False)  # batch norm also counts its batches

        self._shortcuts, self._description = shortcuts, described.description(layers, input_shape)
        if shortcuts:
            self.to(memory_format=layout)  # type: ignore[call-overload]
        self._folds = shortcuts and described.ends_in_two_dense(layers)
        order = described.own_steps(layers, pools)
        self._sequence = [self.layers[i] for i in order[: -2 if self._folds else -1]]
        self._held_head: tuple[Tensor, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 4:
            x = x.permute(0, 3, 1, 2)
            x = x if self._shortcuts else x.clone(memory_format=torch.contiguous_format)
        for layer in self._sequence:
            x = layer(x)
        # In bfloat16 many scores would tie, so the last layer is never autocast.
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            weight, bias = self._held_head or self._head()
            return linear(x.to(weight.dtype), weight, bias)[:, 0]

    def description(self, weights: Arrays) -> dict[str, Any]:
        """What `dtp.load_network` needs to build it again."""
        return self._description

    def has_sparse_backward(self) -> bool:
        """Whether going backward costs next to nothing for a sample without a gradient."""
        convolutions = self._convolutions()
        return bool(convolutions) and all(layer.compiled_block() for layer in convolutions)

    @contextmanager
    def cached_derived_weights(self) -> Iterator[None]:
        """Within one step, compute what depends on the weights alone only once."""
        convolutions = self._convolutions()
        self._held_head = self._head()
        for layer in convolutions:
            layer.held_kernel = layer.transformed_kernel()
        try:
            yield
        finally:
            self._held_head = None
            for layer in convolutions:
                layer.held_kernel = None

    def _convolutions(self) -> list[FastConvolution]:
        return [layer for layer in self._sequence if isinstance(layer, FastConvolution)]

    def _head(self) -> tuple[Tensor, Tensor]:
        hidden, last = self.layers[-2 if self._folds else -1], self.layers[-1]
        assert isinstance(hidden, nn.Linear) and isinstance(last, nn.Linear)
        if self._folds:
            return last.weight @ hidden.weight, last(hidden.bias)
        return last.weight, last.bias


def convolution_path(model: nn.Module) -> str | None:
    """The code that its convolutions run, such as `compiled`, or None if it has none."""
    convolutions = [each for each in model.modules() if isinstance(each, nn.modules.conv._ConvNd)]
    paths = {
        each.path() if isinstance(each, FastConvolution) else "direct" for each in convolutions
    }
    return "+".join(sorted(paths)) or None


class _Flatten(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.movedim(1, -1).flatten(1)


def _module(layer: Layer, shape: tuple[int, ...]) -> nn.Module:
    match layer["layer"]:
        case "conv":
            return nn.Conv2d(shape[2], layer["channels"], layer["kernel"], padding=layer["padding"])
        case "dense":
            return nn.Linear(shape[0], layer["units"])
        case "batch_norm":
            epsilon, momentum = described.BATCH_NORM_EPSILON, described.BATCH_NORM_MOMENTUM
            norm = nn.BatchNorm2d if len(shape) == 3 else nn.BatchNorm1d
            return norm(shape[-1], epsilon, momentum)
        case "max_pool":
            return nn.MaxPool2d(layer["size"])
        case "dropout":
            return nn.Dropout(layer["rate"])
        case "relu":
            return nn.ReLU()
        case "sigmoid":
            return nn.Sigmoid()
        case _:
            return _Flatten()  # `initial_weights` has refused any other kind
