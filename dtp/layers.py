"""A network as plain data, and its initial weights.

A network is a list of layers. Images are (height, width, channels), and are flattened that way.

    {"layer": "conv", "channels": 20, "kernel": 5, "padding": 0}
    {"layer": "dense", "units": 500}
    {"layer": "max_pool", "size": 2}
    {"layer": "dropout", "rate": 0.1}
    {"layer": "relu"}, and likewise "sigmoid", "batch_norm" and "flatten"

A layer takes exactly these keys. For anything else, such as a stride, write the network in torch
and name it in the setting `network`.
"""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Layer = Mapping[str, Any]
Weights = dict[str, NDArray[np.float32]]

_SHAPE_KEEPERS = ("relu", "sigmoid", "batch_norm", "dropout")
#: For each kind of layer, its keys with their least values.
_KEYS: dict[str, dict[str, int]] = {
    "conv": {"channels": 1, "kernel": 1, "padding": 0},
    "dense": {"units": 1},
    "max_pool": {"size": 1},
    "dropout": {"rate": 0},
    **{kind: {} for kind in ("relu", "sigmoid", "batch_norm", "flatten")},
}


def initial_weights(layers: Sequence[Layer], input_shape: Sequence[int], seed: int) -> Weights:
    """Glorot-uniform weights and zero biases, as `<position>.<name>`, with outputs first."""
    random = np.random.default_rng([seed, 0])
    weights: dict[str, NDArray[Any]] = {}
    found = shapes(layers, input_shape)
    for position, layer in enumerate(layers):
        width, outputs = found[position][-1], found[position + 1][-1]
        if layer["layer"] in ("conv", "dense"):
            window = (layer["kernel"],) * 2 if layer["layer"] == "conv" else ()
            bound = math.sqrt(6 / ((width + outputs) * math.prod(window)))
            weights[f"{position}.weight"] = random.uniform(-bound, bound, (outputs, width, *window))
            weights[f"{position}.bias"] = np.zeros(outputs)
    if found[-1] != (1,) or layers[-1]["layer"] != "dense":
        raise ValueError("a network must end with a dense layer of 1 unit, which gives the score")
    return {name: array.astype(np.float32) for name, array in weights.items()}


def shapes(layers: Sequence[Layer], input_shape: Sequence[int]) -> list[tuple[int, ...]]:
    """The shape of one sample before each layer, and after the last."""
    found = [tuple(input_shape)]
    for layer in layers:
        _check_keys(layer)
        found.append(_output_shape(layer, found[-1]))
        if min(found[-1]) < 1:
            raise ValueError(f"the layer {dict(layer)} leaves nothing of the shape {found[-2]}")
    return found


def _check_keys(layer: Layer) -> None:
    least = _KEYS.get(layer.get("layer", ""))
    if least is None:
        raise ValueError(f"the layer {dict(layer)} is of no known kind; choose from {list(_KEYS)}")
    if layer.keys() != {"layer", *least}:
        raise ValueError(
            f"the layer {dict(layer)} must have exactly the keys {['layer', *least]}; for other "
            "options, write the network in torch and pass network=FILE.py:NAME"
        )
    for key, bound in least.items():
        kind, number = (Real, "a number") if key == "rate" else (Integral, "a whole number")
        if not isinstance(layer[key], kind) or layer[key] < bound:
            raise ValueError(f"in the layer {dict(layer)}, {key} must be {number} from {bound}")


def _output_shape(layer: Layer, shape: tuple[int, ...]) -> tuple[int, ...]:
    kind = layer["layer"]
    if kind in _SHAPE_KEEPERS:
        return shape
    if kind == "flatten":
        return (math.prod(shape),)
    if kind == "dense" and len(shape) == 1:
        return (layer["units"],)
    if kind == "conv" and len(shape) == 3:
        growth = 2 * layer["padding"] - layer["kernel"] + 1
        return (shape[0] + growth, shape[1] + growth, layer["channels"])
    if kind == "max_pool" and len(shape) == 3:
        return (shape[0] // layer["size"], shape[1] // layer["size"], shape[2])
    raise ValueError(f"cannot apply the layer {dict(layer)} to shape {shape}; see dtp/layers.py")
