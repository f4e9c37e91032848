"""A list of layers, built in torch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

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
        kinds = [layer["layer"] for layer in layers] if shortcuts else []
        starts = [i for i in range(len(kinds)) if kinds[i : i + 3] == ["conv", "relu", "max_pool"]]
        pools = {i: layers[i + 2]["size"] for i in starts}  # these convolutions take in both layers
        self.layers = nn.ModuleList(
            FastConvolution(layer, shapes[i], pools.get(i), layout)
            if shortcuts and layer["layer"] == "conv"
            else _module(layer, shapes[i])
            for i, layer in enumerate(layers)
        )
        start = {name: torch.from_numpy(array) for name, array in weights.items()}
        self.layers.load_state_dict(start, strict=False)  # batch norm starts as in torch

        self._shortcuts = shortcuts
        self._description = {"layers": list(layers), "input_shape": tuple(input_shape)}
        if shortcuts:
            self.to(memory_format=layout)  # type: ignore[call-overload]
        folded = 2 if kinds[-2:] == ["dense", "dense"] else 1
        steps = [each for i, each in enumerate(self.layers) if not {i - 1, i - 2} & pools.keys()]
        self._sequence, self._head = steps[:-folded], steps[-folded:]

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 4:
            x = x.permute(0, 3, 1, 2)
            x = x if self._shortcuts else x.flatten(1).view(x.shape)  # with the channels first
        for layer in self._sequence:
            x = layer(x)
        if not torch.is_autocast_enabled(device := "cuda" if x.is_cuda else "cpu"):
            return _scores(x, *self._head)
        with torch.autocast(device, enabled=False):  # in bfloat16 many scores would tie
            return _scores(x.float(), *self._head)

    def description(self, weights: Arrays) -> dict[str, Any]:
        """What `dtp.load_network` needs to build it again."""
        return self._description

    def has_sparse_backward(self) -> bool:
        """Whether going backward costs next to nothing for a sample without a gradient."""
        convolutions = [each for each in self._sequence if isinstance(each, nn.Conv2d)]
        return all(_path(layer) == "compiled" for layer in convolutions)


def _scores(x: Tensor, *dense: Any) -> Tensor:
    """Of one dense layer with one unit, or of two that are first multiplied into one."""
    if len(dense) == 1:
        return dense[0](x).squeeze(1)  # type: ignore[no-any-return]
    hidden, last = dense
    weight = last.weight.mm(hidden.weight).view(-1)
    return torch.addmv(last.bias.addmv(last.weight, hidden.bias), x, weight)


def convolution_path(model: nn.Module) -> str | None:
    """The code that its convolutions run, such as `compiled`, or None if it has none."""
    convolutions = [each for each in model.modules() if isinstance(each, nn.modules.conv._ConvNd)]
    return "+".join(sorted({_path(layer) for layer in convolutions})) or None


def _path(layer: nn.Module) -> str:
    return "compiled" if isinstance(layer, FastConvolution) and layer.compiled_block() else "direct"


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
            return (nn.BatchNorm2d if len(shape) == 3 else nn.BatchNorm1d)(shape[-1])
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
