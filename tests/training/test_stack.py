"""Runs that share a step equal runs alone. In float64, where rounding hides no fault."""

import numpy as np
import pytest
import torch
import toys
from torch import nn

import dtp
from data import colour_network, fashion_mnist, merck
from dtp.base_loss import Loss
from dtp.trainer.group import train_group
from dtp.trainer.learner import Learner
from dtp.trainer.loop import Run, train
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe
from dtp.trainer.stack import Stack
from workflow.measure import run as measured
from workflow.measure.learner import make_loss
from workflow.methods import METHODS
from workflow.running.machine import Machine

NETWORKS = {
    "toy": (toys.BATCH_NORM, (5,)),
    "toy images": (toys.CONV, (10, 10, 2)),
    "dropout": (toys.DROPOUT, (5,)),
    "fashion_mnist": (fashion_mnist.NETWORK, (28, 28, 1)),
    "cifar100": (colour_network.NETWORK, (32, 32, 3)),
    "3a4": (merck.NETWORK, (100,)),
}
TRAINED = [name for name, method in METHODS.items() if method.framework == "torch"]
SEEDS = [1, 2, 3]

pytestmark = pytest.mark.usefixtures("uncompiled")


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr("dtp.trainer.loop.BLOCK_SAMPLES", 16)


def starter(loss, network="toy", rows=48, folder=None, **recipe):
    """`loss` is a method's name or a class, and `network` a name or a function."""
    layers, shape = NETWORKS["toy" if callable(network) else network]
    inputs = torch.from_numpy(np.random.default_rng(0).random((rows, *shape)))
    labels = np.arange(rows) % 4 == 0

    def start(seed):
        torch.manual_seed(seed)
        model = network() if callable(network) else Network(layers, shape, seed)
        own = Recipe(**{"seed": seed, "epochs": 2, "lr": 1e-3, "batch_size": 8, **recipe})
        made = loss() if callable(loss) else make_loss(toys.settings_of(loss))
        fetch = inputs.__getitem__
        learner = Learner(model.double(), made, fetch, own, fixed_shapes=True, labels=labels)
        return Run(learner, labels, own, folder and folder / str(seed))

    return start


def together(start, seeds=SEEDS):
    said = []
    return dict(train_group(seeds, start, said.append)), said


def assert_as_alone(runs, start, tolerance=1e-11):
    for seed, run in runs.items():
        alone = start(seed)
        expected = train(alone.learner, alone.labels, alone.recipe)
        assert run.progress.steps == expected.steps
        losses = ([epoch["loss"] for epoch in each.history] for each in (run.progress, expected))
        np.testing.assert_allclose(*losses, rtol=1e-6)
        found, state = run.learner.state(), alone.learner.state()
        assert found.keys() == state.keys()
        for name, array in state.items():
            np.testing.assert_allclose(found[name], array, rtol=0, atol=tolerance, err_msg=name)


def way(run):
    stack = run.learner.stack
    return "in turn" if stack is None else "vectorised" if stack._vectorised else "shared pass"


WAYS = {"ico": "in turn"} | dict.fromkeys(
    ["baseline", "deeptoppush", "patmat_np", "patmat_np_1e-3", "weighted_baseline"], "vectorised"
)


@pytest.mark.parametrize("method", TRAINED)
@pytest.mark.parametrize(
    "network",
    ["3a4", *(pytest.param(n, marks=pytest.mark.slow) for n in ("fashion_mnist", "cifar100"))],
)
def test_every_method_on_the_papers_networks(method, network, monkeypatch, always_traced):
    monkeypatch.setattr("dtp.trainer.loop.BLOCK_SAMPLES", 4)
    start = starter(method, network, rows=20, batch_size=4, epochs=1)
    runs, said = together(start, [1, 2])
    assert way(runs[1]) == WAYS.get(method, "shared pass") and not said
    assert runs[1].learner.stack is None or not any(run.learner.replays for run in runs.values())
    monkeypatch.setattr("dtp.trainer.learner.STEPS_WORTH_A_TRACE", 100)
    assert_as_alone(runs, start)


@pytest.mark.parametrize("method", ["deeptoppush", "sopa"])
@pytest.mark.parametrize(
    "recipe",
    [
        {"momentum": 0.9, "schedule": "cosine", "average": 0.5},
        {"flip": True, "shift": 1, "warm_up": 0.4, "average": 0.9},
    ],
)
def test_every_part_of_a_recipe(method, recipe):
    start = starter(method, "toy images", **recipe)
    runs, said = together(start)
    assert way(runs[1]) != "in turn" and not said
    assert_as_alone(runs, start)


def test_a_killed_group_resumes_in_any_other_group(tmp_path, monkeypatch):
    monkeypatch.setattr("dtp.trainer.loop.CHECKPOINT_SECONDS", 0)
    recipe = {"optimizer": "adam", "average": 0.9}
    start = starter("baseline", folder=tmp_path, **recipe)

    def killed_at(steps):
        def stop(progress, total):
            if progress.steps == steps:
                raise KeyboardInterrupt

        def start_and_stop(seed):
            run = start(seed)
            run.report = stop
            return run

        return start_and_stop

    for seeds, steps in ([1, 2, 3], 8), ([4, 5], 4):
        with pytest.raises(KeyboardInterrupt):
            together(killed_at(steps), seeds)
    assert [start(seed).progress.steps for seed in (1, 4, 6)] == [8, 4, 0]
    runs = together(start, [2, 3, 4, 5, 6])[0] | together(start, [1])[0]
    assert len(runs[6].learner.stack.learners) == 5 and way(runs[1]) == "in turn"
    assert_as_alone(runs, starter("baseline", **recipe), tolerance=1e-9)


@pytest.mark.parametrize("method", ["deeptoppush", "ap_perf"])
def test_a_run_that_diverges_leaves_the_others_untouched(method):
    start = starter(method)

    def spoilt(seed):
        run = start(seed)

        def spoil(epoch):
            run.learner.optimizer.parameters[0].data.fill_(np.nan)
            return {}

        if seed == 2:
            run.evaluate = spoil
        return run

    runs, said = together(spoilt)
    assert list(runs) == [2, 1, 3] and runs.pop(2).progress.diverged and not said
    assert len(runs[1].learner.stack.learners) == 2
    assert_as_alone(runs, start)


class Indexing(Loss):
    def value(self, scores, positive):
        return torch.relu(1 + scores[~positive] - scores[positive, None]).mean()


class WronglyReplayable(Indexing):
    replayable = True

    def value(self, scores, positive):
        return super().value(scores, positive) * (1 + abs(scores.mean().item()))


class Remembering(Indexing):
    mean = 0.0

    def value(self, scores, positive):
        self.mean = (self.mean + scores.mean().item()) / 2
        return super().value(scores, positive) * (1 + abs(self.mean)) * self.trainer.steps


class Mining(Indexing):
    def start_epoch(self, epoch, batches):
        negatives = (~self.trainer.positive).nonzero()[:, 0]
        batches[:, -1] = negatives[self.trainer.score(negatives).argmax()]
        return batches


class Penalising(Indexing):
    def start(self):
        self.weights = [self.trainer.parameters[0]]

    def value(self, scores, positive):
        return super().value(scores, positive) + self.weights[0].abs().sum()


class Differentiating(Indexing):
    def value(self, scores, positive):
        value = super().value(scores, positive)
        return value * (1 + self.trainer.gradient(value)[0].norm())


class Scoring(Indexing):
    def value(self, scores, positive):
        return super().value(scores, positive) + self.trainer.score([1, 2], graph=True).sum()


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(5, 5), nn.Linear(5, 5)
        self.again, self.second.weight = self.first, self.first.weight

    def forward(self, x):
        return self.again(self.second(self.first(x).tanh())).sum(1)


class Replacing(nn.Linear):
    def __init__(self):
        super().__init__(5, 1)
        self.register_buffer("centre", torch.zeros(5))

    def forward(self, x):
        self.centre = (self.centre + x.mean(0)) / 2
        return super().forward(x - self.centre)[:, 0]


@pytest.mark.parametrize(
    ("loss", "network", "expected"),
    [
        (Indexing, "toy", "shared pass"),
        (WronglyReplayable, "toy", "shared pass"),
        (Remembering, "toy", "shared pass"),
        (Mining, "toy", "shared pass"),
        (Penalising, "toy", "in turn"),
        (Differentiating, "toy", "in turn"),
        (Scoring, Tied, "in turn"),
        (dtp.DeepTopPush, Tied, "vectorised"),
        (dtp.BalancedCrossEntropy, Replacing, "in turn"),
        (dtp.DeepTopPush, "dropout", "in turn"),
    ],
)
def test_nobody_declares_what_can_be_stacked(loss, network, expected):
    start = starter(loss, network)
    runs = together(start)[0]
    assert way(runs[1]) == expected
    assert_as_alone(runs, start)


@pytest.mark.parametrize("method", ["baseline", "deeptoppush", "patmat_np"])
@pytest.mark.parametrize(("network", "optimizer"), [("toy", "adam"), ("toy images", "sgd")])
def test_the_stacked_step_can_be_replayed_as_a_graph(method, network, optimizer, always_traced):
    def stack():
        learners = [
            starter(method, network, optimizer=optimizer, schedule="cosine")(seed).learner
            for seed in SEEDS
        ]
        for i, learner in enumerate(learners):
            learner.run(batches[:1, i], 0, 6)
        return Stack(learners, vectorised=True)

    labels = np.arange(48) % 4 == 0
    batches = np.stack([dtp.BalancedSampler(labels, 8, seed).epoch(0) for seed in SEEDS], axis=1)
    eager, replayed = stack(), stack()
    eager._replayed = None
    for done, block in (1, batches[1:5]), (5, batches[5:]):  # the second has another rate
        assert replayed.run(block, done, 6) == eager.run(block, done, 6)
    assert replayed.replays
    for ours, expected in zip(replayed.learners, eager.learners, strict=True):
        np.testing.assert_equal(ours.state(), expected.state())  # so a resumed stack ends alike


def test_each_run_of_a_group_has_its_own_outcome(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN)
    runs = [(toys.settings_of("deeptoppush", seed=seed), tmp_path / str(seed)) for seed in SEEDS]
    outcomes = dict(measured.measure(runs, data, Machine("cpu")))
    for settings, folder in runs:
        alone = measured.measure_one(settings, data, Machine("cpu"), folder / "alone")
        assert [o.facts["hardware"]["stack"] for o in (outcomes[folder], alone)] == [3, 1]
        np.testing.assert_allclose(
            outcomes[folder].scores["scores"], alone.scores["scores"], atol=1e-5
        )
