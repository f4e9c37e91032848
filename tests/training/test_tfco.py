import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
import toys

from dtp import BalancedSampler
from dtp.base_loss import Loss
from dtp.trainer.learner import Learner, array_fetch
from dtp.trainer.loop import train
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner
from workflow.running.machine import Machine, SkipError

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")

CASES = {
    "conv": (toys.CONV, {}),
    "batch_norm": (toys.BATCH_NORM, {"momentum": 0.9}),
    "plain": (toys.PLAIN, {"optimizer": "adam"}),
}


def tfco(data, **changes):
    return DatasetLearner(toys.settings_of("tfco", **changes), data, Machine("cpu"))


def stored(case, part):
    """From d641c78, where the network was TensorFlow's: the state after 25 steps, and after 50."""
    with np.load(Path(__file__).with_name("tfco_in_tensorflow.npz")) as file:
        return {k.split("/")[2]: v for k, v in file.items() if k.startswith(f"{case}/{part}/")}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("from_checkpoint", [False, True])
def test_it_makes_the_updates_that_tensorflow_made(case, from_checkpoint, tmp_path):
    network, recipe = CASES[case]
    learner = tfco(toys.prepared(tmp_path / "toy", network, rows=800), **recipe)
    sampler = BalancedSampler(learner.labels)
    if from_checkpoint:
        learner.restore(stored(case, "checkpoint"))
    else:
        learner.run(sampler.epoch(0), 0, 50)
    learner.run(sampler.epoch(1), 25, 50)
    multiplier = stored(case, "multiplier")["end"]
    assert learner.loss.notes()["multiplier"] == pytest.approx(multiplier, rel=1e-6)
    for name, array in stored(case, "weights").items():
        np.testing.assert_allclose(learner.weights()[name], array, atol=3e-5)


class Lagrangian(Loss):
    """What the package is meant to compute: hinges for the weights, the true rate for the dual."""

    multiplier = 0.0

    def value(self, scores, positive):
        value = torch.relu(1 - scores[positive]).mean()
        value = value + self.multiplier * torch.relu(1 + scores[~positive]).mean()
        violation = (scores[~positive].sign().mean().item() + 1) / 2 - 0.01  # 0 counts half
        self.multiplier = max(0, self.multiplier + 0.01 * 100 * violation)
        return value


@pytest.mark.parametrize(
    ("network", "recipe"),
    [*CASES.values(), (toys.CONV, {"average": 0.5, "flip": True, "shift": 1}), (toys.DROPOUT, {})],
)
def test_it_takes_the_lagrangians_steps_with_the_same_start_and_penalty(network, recipe, tmp_path):
    inputs, labels = toys.samples(network, rows=400)
    ours = tfco(toys.prepared(tmp_path / "toy", network, rows=400), penalty=0.05, **recipe)
    model, loss = Network(network, inputs.shape[1:], 1), Lagrangian()
    twin = Learner(model, loss, array_fetch(inputs), Recipe(lr=0.01, penalty=0.05, **recipe))
    for learner in ours, twin:
        learner.run(BalancedSampler(labels).epoch(0), 0, 12)
    assert ours.loss.notes()["multiplier"] == pytest.approx(loss.multiplier, rel=1e-4)
    assert loss.multiplier > 0.1
    for name, array in ours.weights().items():
        np.testing.assert_allclose(array, twin.weights()[name], atol=1e-4)


def test_it_meets_its_constraint_only_with_a_large_dual_scale(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN, rows=2000)

    def reached(scale):
        """The rate swings around its level from epoch to epoch, so five are averaged."""
        learner = tfco(data, dual_scale=scale)
        progress = train(
            learner, learner.labels, Recipe(epochs=15), evaluate=lambda _: learner.loss.notes(True)
        )
        return np.mean([epoch["train_fpr"] for epoch in progress.history[-5:]])

    # The target is 0.01. Six seeds gave 0.011 to 0.015, and 0.078 to 0.100.
    assert reached(100) < 0.035 < reached(1)


def test_without_tensorflow_it_is_skipped_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(SkipError, match=r"TFCO needs TensorFlow.*--rebuild"):
        tfco(toys.prepared(tmp_path / "toy", toys.PLAIN), tau=0.5)
