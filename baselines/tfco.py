"""TFCO (Cotter et al., 2019): the false negative rate, subject to FPR <= tau, by its Lagrangian.

The package's own optimisers fail under Keras 3, so this takes its loss and makes the step.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_constrained_optimization as tfco
from numpy.typing import NDArray

from baselines.tf_network import TensorFlowNetwork
from baselines.tf_optimizer import TensorFlowOptimizer
from dtp.layers import Layer
from dtp.records.records import Arrays
from dtp.sampling import Rows, batch_labels
from dtp.trainer.recipe import Recipe

EVALUATION_ROWS = 128


class TFCOLearner:
    def __init__(
        self, layers: Sequence[Layer], inputs: NDArray[Any], settings: Mapping[str, Any]
    ) -> None:
        self._inputs = inputs
        self._recipe = recipe = Recipe.from_settings(settings)
        self.network = TensorFlowNetwork(layers, inputs.shape[1:], recipe.seed, recipe.shortcuts)
        self._optimizer = TensorFlowOptimizer(self.network.parameters, recipe)

        # The package takes callables, and calls them once at construction.
        self._scores = tf.zeros(recipe.batch_size)
        labels = tf.constant(batch_labels(recipe.batch_size), tf.float32)
        context = tfco.rate_context(lambda: self._scores, lambda: labels)
        problem = tfco.RateMinimizationProblem(
            tfco.false_negative_rate(context),
            [tfco.false_positive_rate(context) <= settings["tau"]],
        )
        self._lagrangian, self._update_rates, self._multipliers = tfco.create_lagrangian_loss(
            problem, dual_scale=float(settings["dual_scale"])
        )
        self._variables = [
            *self.network.variables.values(),
            *self._optimizer.variables,
            *problem.variables,  # the running denominators of the rates
            self._multipliers,
        ]
        self._step = tf.function(self._eager_step, autograph=False)
        self._score = tf.function(lambda x: self.network(x, training=False), autograph=False)

    def _eager_step(self, batch: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            self._scores = self.network(batch, training=True)
            with tape.stop_recording():
                self._update_rates()
            loss = self._lagrangian()
        *gradients, dual = tape.gradient(loss, [*self.network.parameters, self._multipliers])
        self._optimizer.apply(gradients, rate)
        # Their gradient comes negated, so the multipliers descend too.
        self._multipliers.assign(self._multipliers.constraint(self._multipliers - rate * dual))
        return loss

    def run(self, batches: Rows, done: int, total: int) -> float:
        rate = tf.constant(self._recipe.rate_at(done / total), tf.float32)
        losses = [self._step(self._inputs[rows], rate) for rows in batches]
        self._multipliers.numpy()  # waits for the last update
        return float(np.sum(losses, dtype=np.float64))

    def scores(self, inputs: NDArray[Any]) -> NDArray[np.float32]:
        starts = range(0, len(inputs), EVALUATION_ROWS)
        return np.concatenate([self._score(inputs[i : i + EVALUATION_ROWS]) for i in starts])

    def weights(self) -> Arrays:
        return self.network.weights()

    def notes(self) -> dict[str, float]:
        """What the history keeps of each epoch."""
        return {"multiplier": float(self._multipliers[0])}

    def summary(self, labels: NDArray[Any]) -> dict[str, float]:
        """Whether the constraint was met. Its rates count a score above 0 as a positive."""
        flagged = self.scores(self._inputs)[labels == 0] > 0
        return {**self.notes(), "train_fpr": float(flagged.mean())}

    def state(self) -> Arrays:
        return {str(i): np.asarray(variable) for i, variable in enumerate(self._variables)}

    def restore(self, state: Arrays) -> None:
        for i, variable in enumerate(self._variables):
            variable.assign(state[str(i)])


make_learner = TFCOLearner
