"""A list of layers, built in torch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from dtp import layers as described
from dtp.layers import Layer


class Network(nn.Module):
    """Maps a batch of vectors, or of (height, width, channels) images, to a vector of scores.

    With `shortcuts` it computes the same function of the same parameters with less work: images
    stay channels-last, pooling precedes the ReLU, and two final dense layers act as one vector.
    """

    def __init__(
        self, layers: Sequence[Layer], input_shape: Sequence[int], seed: int, shortcuts: bool = True
    ) -> None:
        super().__init__()
        weights = described.initial_weights(layers, input_shape, seed)
        self.layers = nn.ModuleList(
            _module(layer, weights[f"{i}.weight"].shape if f"{i}.weight" in weights else ())
            for i, layer in enumerate(layers)
        )
        start = {name: torch.from_numpy(array) for name, array in weights.items()}
        self.layers.load_state_dict(start, strict=False)  # batch norm also counts its batches

        self._layout = torch.channels_last if shortcuts else torch.contiguous_format
        self.to(memory_format=self._layout)  # type: ignore[call-overload]
        self._folds = shortcuts and described.ends_in_two_dense(layers)
        order = described.execution_order(layers) if shortcuts else list(range(len(layers)))
        self._sequence = [self.layers[i] for i in order[: -2 if self._folds else -1]]

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 4:
            x = x.permute(0, 3, 1, 2)
            # With one channel both layouts look alike, and `contiguous` would leave torch to guess.
            x = torch.empty_like(x, memory_format=self._layout).copy_(x)
        for layer in self._sequence:
            x = layer(x)
        last = self.layers[-1]
        assert isinstance(last, nn.Linear)
        # In bfloat16 many scores would tie, so the last layer is never autocast.
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            weight, bias = self._folded(last) if self._folds else (last.weight, last.bias)
            return linear(x.to(weight.dtype), weight, bias)[:, 0]

    def _folded(self, last: nn.Linear) -> tuple[Tensor, Tensor]:
        hidden = self.layers[-2]
        assert isinstance(hidden, nn.Linear)
        return last.weight @ hidden.weight, last(hidden.bias)


class _Flatten(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.movedim(1, -1).flatten(1)


def _module(layer: Layer, weight_shape: tuple[int, ...]) -> nn.Module:
    match layer["layer"]:
        case "conv":
            outputs, inputs, kernel, _ = weight_shape
            return nn.Conv2d(inputs, outputs, kernel, padding=layer["padding"])
        case "dense":
            return nn.Linear(weight_shape[1], weight_shape[0])
        case "batch_norm":
            return nn.BatchNorm1d(
                weight_shape[0], described.BATCH_NORM_EPSILON, described.BATCH_NORM_MOMENTUM
            )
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
