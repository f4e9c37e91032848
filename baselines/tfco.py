"""TFCO (Cotter et al., 2019): the false negative rate, subject to FPR <= tau, by its Lagrangian.

The package computes the Lagrangian of a batch's scores and its gradients, and torch takes the
scores' gradient on to the network. The package's own optimisers fail under Keras 3.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.tensorflow_import import import_tensorflow, without_stderr
from dtp.base_loss import Loss


class TFCO(Loss):
    #: The package's variables: a count of steps, the rates' running denominators, the multiplier.
    variables: Tensor

    def __init__(self, tau: float, dual_scale: float) -> None:
        super().__init__()
        self._update, start = _lagrangian(tau, float(dual_scale))
        self.register_buffer("variables", torch.tensor(start))

    def value(self, scores: Tensor, positive: Tensor) -> Tensor:
        parts = (self.variables, scores.detach().double(), positive)
        variables, values, labels = (part.cpu().numpy() for part in parts)
        found = self._update(np.concatenate([[self.trainer.rate], variables, values, labels]))
        value, gradient = found[0], found[-len(values) :]
        self.variables.copy_(torch.from_numpy(found[1 : -len(values)]))
        return scores.dot(torch.from_numpy(gradient).to(scores)) + float(value - values @ gradient)

    def notes(self, final: bool = False) -> dict[str, float]:
        found = {"multiplier": self.variables[-1].item()}
        if final:  # whether the constraint was met; its rates count a score above 0 as a positive
            negatives = (~self.trainer.positive).nonzero()[:, 0]
            found["train_fpr"] = (self.trainer.score(negatives) > 0).double().mean().item()
        return found


@cache
def _lagrangian(tau: float, dual_scale: float) -> tuple[Callable[..., Any], Any]:
    """The multiplier's step as a function of its state, which runs can share, and the first state.

    It takes one vector and gives one, since each further argument costs more than the arithmetic.
    """
    tf = import_tensorflow()
    import tensorflow_constrained_optimization as tfco

    # The package takes callables, and calls them once at construction.
    batch = {"scores": tf.zeros(2), "labels": tf.zeros(2)}
    context = tfco.rate_context(lambda: batch["scores"], lambda: batch["labels"])
    constraint = tfco.false_positive_rate(context) <= tau
    problem = tfco.RateMinimizationProblem(tfco.false_negative_rate(context), [constraint])
    lagrangian, update_rates, multipliers = tfco.create_lagrangian_loss(
        problem, dual_scale=dual_scale
    )
    variables = [*problem.variables, multipliers]

    def joined(*parts: Any) -> Any:
        return tf.concat([tf.cast(tf.reshape(part, [-1]), tf.float64) for part in parts], 0)

    def update(given: Any) -> Any:
        rate, *state, rest = tf.split(given, [1, *(v.shape.num_elements() for v in variables), -1])
        for variable, saved in zip(variables, state, strict=True):
            variable.assign(tf.reshape(tf.cast(saved, variable.dtype), variable.shape))
        batch["scores"], batch["labels"] = tf.split(tf.cast(rest, tf.float32), 2)
        update_rates()
        with tf.GradientTape() as tape:
            tape.watch(batch["scores"])
            value = lagrangian()
        gradient, dual = tape.gradient(value, [batch["scores"], multipliers])
        # Their gradient comes negated, so the multipliers descend too.
        moved = multipliers.constraint(multipliers - tf.cast(rate, tf.float32) * dual)
        return joined(value, *problem.variables, moved, gradient)

    start = np.array(joined(*variables))

    @cache
    def compiled(length: int) -> Any:
        """A fixed function skips the checks of a call, and XLA joins its hundred operations."""
        signature = [tf.TensorSpec([length], tf.float64)]
        function = tf.function(update, signature, autograph=False, jit_compile=True)
        with without_stderr():  # XLA announces its first compilation
            function(tf.zeros(length, tf.float64))
        return function.get_concrete_function()

    return lambda given: compiled(len(given))(tf.constant(given)).numpy(), start
