"""The compiled block as a TensorFlow operation."""

from collections.abc import Callable

import tensorflow as tf

from dtp.trainer.fused.block import Array, Block


def apply_block(
    block: Block, images: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor, is_first: bool
) -> tf.Tensor:
    """`weight` has its outputs last. The images of the first layer get no gradient."""

    def backward(images: Array, weight: Array, *outputs: Array) -> list[Array]:
        return block.backward(images, weight, outputs, of_images=not is_first)

    def forward(
        weight: tf.Tensor, bias: tf.Tensor, x: tf.Tensor
    ) -> tuple[tf.Tensor, Callable[[tf.Tensor], list[tf.Tensor | None]]]:
        values, corners = tf.numpy_function(block.forward, [x, weight, bias], [x.dtype] * 2, False)
        values.set_shape((x.shape[0], *block.pooled_shape))

        def gradients(arriving: tf.Tensor) -> list[tf.Tensor | None]:
            sources = [weight, bias] if is_first else [weight, bias, x]
            given = [x, weight, values, corners, arriving]
            found = tf.numpy_function(backward, given, [x.dtype] * len(sources), False)
            for gradient, source in zip(found, sources, strict=True):
                gradient.set_shape(source.shape)
            return [*found, None][:3]

        return values, gradients

    outputs_first = tf.transpose(weight, (3, 0, 1, 2))
    return tf.custom_gradient(forward)(outputs_first, tf.convert_to_tensor(bias), images)
