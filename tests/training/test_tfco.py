from importlib.util import find_spec

import numpy as np
import pytest
import torch
import toys

from data import cifar100, fashion_mnist, merck_3a4
from dtp import BalancedSampler
from dtp.base_loss import Loss
from dtp.trainer.learner import Learner, array_fetch
from dtp.trainer.loop import train
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe
from workflow.engines.tensorflow_arrays import configure
from workflow.running.machine import Machine

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")


def tfco(network, inputs, **changes):
    configure(Machine("cpu"), "float32")
    from baselines.tfco import TFCOLearner

    return TFCOLearner(network, inputs, toys.settings_of("tfco", **changes))


@pytest.mark.parametrize("dataset", [fashion_mnist, cifar100, merck_3a4])
@pytest.mark.parametrize("shortcuts", [True, "uncompiled", False])
def test_both_frameworks_networks_give_the_same_scores(dataset, shortcuts, request):
    if shortcuts == "uncompiled":
        request.getfixturevalue("uncompiled")
    random, shape = np.random.default_rng(0), dataset.INPUT_SHAPE
    inputs = random.integers(0, 256, (4, *shape)).astype(np.uint8 if len(shape) == 3 else "f")
    expected = Network(dataset.NETWORK, shape, 3).eval()(array_fetch(inputs)(torch.arange(4)))
    scores = tfco(dataset.NETWORK, inputs, seed=3, shortcuts=bool(shortcuts)).scores(inputs)
    assert expected.std() > 1e-3
    np.testing.assert_allclose(scores, expected.detach(), atol=1e-5)


class Lagrangian(Loss):
    """What the package is meant to compute: hinges for the weights, the true rate for the dual."""

    multiplier = 0.0

    def value(self, scores, positive):
        value = torch.relu(1 - scores[positive]).mean()
        value = value + self.multiplier * torch.relu(1 + scores[~positive]).mean()
        violation = (scores[~positive] > 0).float().mean().item() - 0.01
        self.multiplier = max(0, self.multiplier + 0.01 * 100 * violation)
        return value


@pytest.mark.parametrize(
    ("network", "recipe"),
    [(toys.CONV, {}), (toys.BATCH_NORM, {"momentum": 0.9}), (toys.PLAIN, {"optimizer": "adam"})],
)
def test_it_takes_the_lagrangians_steps_with_the_same_start_and_penalty(network, recipe):
    inputs, labels = toys.samples(network, rows=400)
    ours, loss = tfco(network, inputs, penalty=0.05, **recipe), Lagrangian()
    model = Network(network, inputs.shape[1:], 1)
    twin = Learner(model, loss, array_fetch(inputs), Recipe(lr=0.01, penalty=0.05, **recipe))
    for learner in ours, twin:
        learner.run(BalancedSampler(labels).epoch(0), 0, 12)
    assert ours.notes()["multiplier"] == pytest.approx(loss.multiplier, rel=1e-4)
    assert loss.multiplier > 0.1
    for name, array in ours.weights().items():
        np.testing.assert_allclose(array, twin.weights()[name], atol=1e-4)


def test_it_meets_its_constraint_only_with_a_large_dual_scale():
    inputs, labels = toys.samples(toys.PLAIN, rows=2000)

    def reached(scale):
        """The rate swings around its level from epoch to epoch, so five are averaged."""
        learner = tfco(toys.PLAIN, inputs, dual_scale=scale)
        progress = train(
            learner, labels, Recipe(epochs=15), evaluate=lambda _: learner.summary(labels)
        )
        return np.mean([epoch["train_fpr"] for epoch in progress.history[-5:]])

    # The target is 0.01. Six seeds gave 0.011 to 0.015, and 0.078 to 0.100.
    assert reached(100) < 0.035 < reached(1)
