"""A list of layers, built in TensorFlow: the twin of `dtp.trainer.networks.Network`."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from baselines.tf_fused import apply_block
from dtp import layers as described
from dtp.layers import Layer
from dtp.records.records import Arrays
from dtp.trainer.fused.block import POOL, fused_block, suits_threads
from dtp.trainer.fused.winograd import TILE, Winograd, winograd

# From outputs first, as weights are stored, to outputs last, by the number of dimensions.
_AXES = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}


class TensorFlowNetwork:
    def __init__(
        self, layers: Sequence[Layer], input_shape: Sequence[int], seed: int, shortcuts: bool = True
    ) -> None:
        self._layers, self.description = layers, described.description(layers, input_shape)
        self.variables = {
            name: tf.Variable(array.transpose(_AXES[array.ndim]), trainable="running" not in name)
            for name, array in described.initial_weights(layers, input_shape, seed).items()
        }
        self.parameters = [variable for variable in self.variables.values() if variable.trainable]
        shapes = described.shapes(layers, input_shape)
        on_cpu = shortcuts and not tf.config.get_visible_devices("GPU")
        self._winograd = {
            i: winograd(shapes[i], layer["kernel"], layer["padding"])
            for i, layer in enumerate(layers)
            if layer["layer"] == "conv" and on_cpu
        }
        self._folds = shortcuts and described.ends_in_two_dense(layers)
        self._pools = described.early_pools(layers) if shortcuts else {}
        self._order = described.own_steps(layers, self._pools)
        threads = tf.config.threading.get_intra_op_parallelism_threads()
        self._blocks = {
            i: fused_block(
                shapes[i], layer["channels"], layer["kernel"], layer["padding"], "float32"
            )
            for i, layer in enumerate(layers)
            if self._pools.get(i) == POOL and on_cpu and suits_threads(threads)
        }

    def __call__(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        x = tf.cast(x, tf.float32) / 255 if x.dtype == tf.uint8 else x
        for position in self._order[:-2] if self._folds else self._order:
            x = self._apply(position, x, training)
        if self._folds:
            hidden, last = self._order[-2:]
            weight, bias = self._affine(hidden)
            x = x @ (weight @ self._affine(last)[0]) + self._apply(last, bias[None], training)
        return x[:, 0]

    def weights(self) -> Arrays:
        """Named and shaped as the torch network's `state_dict` has them."""
        return {
            f"layers.{name}": variable.numpy().transpose(np.argsort(_AXES[variable.shape.rank]))
            for name, variable in self.variables.items()
        }

    def convolution_path(self) -> str | None:
        """As `dtp.trainer.networks.convolution_path` names it."""
        paths = {
            "compiled" if self._blocks.get(i) else "winograd" if self._winograd.get(i) else "direct"
            for i, layer in enumerate(self._layers)
            if layer["layer"] == "conv"
        }
        return "+".join(sorted(paths)) or None

    def _affine(self, position: int) -> tuple[tf.Variable, tf.Variable]:
        return self.variables[f"{position}.weight"], self.variables[f"{position}.bias"]

    def _apply(self, position: int, x: tf.Tensor, training: bool) -> tf.Tensor:
        layer = self._layers[position]
        match layer["layer"]:
            case "conv":
                return self._convolution(position, x)
            case "dense":
                weight, bias = self._affine(position)
                return tf.nn.bias_add(x @ weight, bias)
            case "batch_norm":
                return self._batch_norm(position, x, training)
            case "max_pool":
                return tf.nn.max_pool2d(x, layer["size"], layer["size"], "VALID")
            case "flatten":
                return tf.reshape(x, (-1, x.shape[1:].num_elements()))
            case "relu":
                return tf.nn.relu(x)
            case "sigmoid":
                return tf.sigmoid(x)
        raise ValueError(f"TFCO has no {layer['layer']} layer; leave TFCO out for this network")

    def _convolution(self, position: int, x: tf.Tensor) -> tf.Tensor:
        layer, (weight, bias) = self._layers[position], self._affine(position)
        if block := self._blocks.get(position):
            return apply_block(block, x, weight, bias, is_first=position == 0)
        if plan := self._winograd.get(position):
            x = _convolve(x, weight, layer["padding"], plan)
        else:
            x = tf.nn.conv2d(x, weight, 1, _padding(layer))
        if pool := self._pools.get(position):
            return tf.nn.relu(tf.nn.bias_add(tf.nn.max_pool2d(x, pool, pool, "VALID"), bias))
        return tf.nn.bias_add(x, bias)

    def _batch_norm(self, position: int, x: tf.Tensor, training: bool) -> tf.Tensor:
        mean, variance = (self.variables[f"{position}.running_{name}"] for name in ("mean", "var"))
        if training:
            batch_mean, batch_variance = tf.nn.moments(x, list(range(x.shape.rank - 1)))
            n = tf.cast(tf.size(x) // x.shape[-1], x.dtype)
            # As in torch, the running variance is the unbiased one.
            for running, seen in (mean, batch_mean), (variance, batch_variance * n / (n - 1)):
                running.assign_add(described.BATCH_NORM_MOMENTUM * (seen - running))
            mean, variance = batch_mean, batch_variance
        scale, shift = self._affine(position)
        epsilon = described.BATCH_NORM_EPSILON
        return tf.nn.batch_normalization(x, mean, variance, shift, scale, epsilon)


def _padding(layer: Layer) -> str | list[list[int]]:
    # oneDNN has its fast kernels only for the two named paddings.
    size = layer["padding"]
    if size == 0:
        return "VALID"
    if 2 * size + 1 == layer["kernel"]:
        return "SAME"
    return [[0, 0], [size, size], [size, size], [0, 0]]


def _convolve(x: tf.Tensor, weight: tf.Tensor, padding: int, plan: Winograd) -> tf.Tensor:
    """As `dtp.trainer.fused.convolution.FastConvolution` does it."""

    def transformed(matrix: np.ndarray, values: tf.Tensor, *shape: int) -> tf.Tensor:
        flat = tf.reshape(values, (matrix.shape[1], -1))
        return tf.reshape(tf.constant(matrix, x.dtype) @ flat, shape)

    inputs, outputs = weight.shape[2:]
    by_pixel = tf.pad(tf.transpose(x, (1, 2, 0, 3)), [[padding] * 2] * 2 + [[0, 0]] * 2)
    tiles = tf.gather(tf.reshape(by_pixel, (by_pixel.shape[:2].num_elements(), -1)), plan.pixels)
    tiles = transformed(plan.from_inputs, tiles, TILE**2, -1, inputs)
    products = tiles @ transformed(plan.from_kernel, weight, TILE**2, inputs, outputs)
    y = transformed(plan.to_outputs, products, plan.step, plan.step, *plan.tiles, -1, outputs)
    height, width = (plan.step * count for count in plan.tiles)
    return tf.reshape(tf.transpose(y, (4, 2, 0, 3, 1, 5)), (-1, height, width, outputs))
