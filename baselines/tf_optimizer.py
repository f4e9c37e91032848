"""torch's SGD and Adam, for TensorFlow variables.

Keras's optimisers differ from torch's in Adam's epsilon and in how the rate enters the momentum.
"""

from collections.abc import Sequence

import tensorflow as tf

from dtp.trainer.recipe import Recipe

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


class TensorFlowOptimizer:
    def __init__(self, parameters: Sequence[tf.Variable], recipe: Recipe) -> None:
        self._parameters, self._recipe = parameters, recipe
        count = 2 if recipe.optimizer == "adam" else int(recipe.momentum > 0)
        self._moments = [[tf.Variable(tf.zeros_like(p)) for _ in range(count)] for p in parameters]
        self._steps = tf.Variable(0.0, dtype=tf.float64)
        self.variables = [self._steps, *(moment for own in self._moments for moment in own)]

    def apply(self, gradients: Sequence[tf.Tensor], rate: tf.Tensor) -> None:
        steps, decay = self._steps.assign_add(1.0), 2 * self._recipe.penalty
        for parameter, gradient, moments in zip(
            self._parameters, gradients, self._moments, strict=True
        ):
            parameter.assign_sub(
                rate * self._direction(gradient + decay * parameter, moments, steps)
            )

    def _direction(
        self, gradient: tf.Tensor, moments: list[tf.Variable], steps: tf.Tensor
    ) -> tf.Tensor:
        if self._recipe.optimizer == "adam":
            mean, square = (
                moment.assign(beta * moment + (1 - beta) * seen)
                / tf.cast(1 - tf.constant(beta, tf.float64) ** steps, tf.float32)
                for moment, beta, seen in zip(
                    moments, (_BETA1, _BETA2), (gradient, gradient**2), strict=True
                )
            )
            return mean / (tf.sqrt(square) + _EPSILON)
        if moments:
            return moments[0].assign(self._recipe.momentum * moments[0] + gradient)
        return gradient
