"""What `dtp.TrainingMethod` promises to a researcher's own method."""

import numpy as np
import pytest
import torch
import toys

import dtp
from dtp.base_loss import Loss
from dtp.trainer.loop import train
from workflow.measure.learner import DatasetLearner
from workflow.running.machine import Machine

LABELS = toys.samples(toys.PLAIN)[1]


class LearntCut(Loss):
    def __init__(self):
        super().__init__()
        self.cut = torch.nn.Parameter(torch.tensor(2.0))
        self.idle = torch.nn.Parameter(torch.tensor(1.0))

    def value(self, scores, positive):
        margins = torch.where(positive, scores - self.cut, self.cut - scores)
        return torch.nn.functional.softplus(-margins).mean() + 0 * self.idle


class Logistic(dtp.TrainingMethod):
    def value(self, scores, positive):
        return torch.nn.functional.softplus(torch.where(positive, -scores, scores)).mean()


class Everything(Logistic):
    """Trains on the highest negatives, and adds their gradient from the start of the epoch."""

    def start(self):
        self.scale = torch.nn.Parameter(torch.rand(()))
        self.register_buffer("pull", torch.zeros_like(self.trainer.parameters[0]))

    def start_epoch(self, epoch, batches):
        negatives = (~self.trainer.positive).nonzero()[:, 0]
        highest = negatives[self.trainer.score(negatives).topk(40).indices]
        self.pull.copy_(self.trainer.gradient(self.trainer.score(highest, graph=True).mean())[0])
        half = batches.shape[1] // 2
        batches[:, half:] = self.trainer.random().choice(highest, (len(batches), half))
        return batches

    def value(self, scores, positive):
        return super().value(self.scale * scores, positive)

    def adjust_gradients(self):
        self.trainer.parameters[0].grad += self.pull


def trained(loss, network=toys.PLAIN, options=None, **recipe):
    learner = toys.double_learner(loss, network, **{"epochs": 2, **recipe})
    train(learner, LABELS, learner.recipe, **(options or {}))
    return learner


def test_a_losss_parameters_are_trained_without_the_penalty():
    loss = trained(LearntCut(), lr=0.1, penalty=0.1).loss
    assert loss.cut < 1.9 and loss.idle == 1


@pytest.mark.parametrize("method", [LearntCut, Everything])
@pytest.mark.parametrize("network", [toys.CONV, toys.DROPOUT])
def test_parameters_buffers_and_chosen_batches_resume_exactly(
    method, network, tmp_path, monkeypatch
):
    def state(**options):
        recipe = {"optimizer": "adam", "batch_size": 32, "epochs": 3, "flip": network is toys.CONV}
        return trained(method(), network, options, **recipe).state()

    np.testing.assert_equal(toys.stopped_and_resumed(state, tmp_path, monkeypatch), state())


def test_the_hooks_come_in_order_and_see_plain_row_numbers_under_augmentation():
    calls, seen = [], []

    class Watching(Logistic):
        def start_epoch(self, epoch, batches):
            calls.append(("epoch", epoch, self.trainer.steps))

        def value(self, scores, positive):
            seen.append(self.trainer.rows)
            assert torch.equal(self.trainer.positive[self.trainer.rows], positive)
            return super().value(scores, positive)

        def adjust_gradients(self):
            self.before = self.trainer.parameters[0].clone()
            calls.append(("gradients", self.trainer.steps))

        def after_step(self):
            calls.append(("moved", not torch.equal(self.before, self.trainer.parameters[0])))

    trained(Watching(), toys.CONV, batch_size=100, flip=True, shift=1)
    steps = [[("gradients", step), ("moved", True)] for step in range(4)]
    assert calls == [("epoch", 0, 0), *steps[0], *steps[1], ("epoch", 1, 2), *steps[2], *steps[3]]
    sampler = dtp.BalancedSampler(LABELS, 100, seed=1)
    assert np.array_equal(torch.stack(seen), np.concatenate([sampler.epoch(0), sampler.epoch(1)]))


def test_the_batches_and_gradients_that_a_method_sets_are_those_used():
    class OneBatch(Logistic):
        def start_epoch(self, epoch, batches):
            return np.tile([0, 4, 1, 2], (len(batches), 1)) if epoch == 0 else None

        def adjust_gradients(self):
            seen.append(tuple(self.trainer.rows.tolist()))
            self.trainer.parameters[0].grad.fill_(1)

    seen, start = [], toys.double_learner(Logistic(), toys.PLAIN).weights()["layers.0.weight"]
    end = trained(OneBatch(), batch_size=4, penalty=0).weights()["layers.0.weight"]
    assert set(seen[:50]) == {(0, 4, 1, 2)} and len(set(seen[50:])) > 40
    np.testing.assert_allclose(start - end, 100 * 1e-3)


@pytest.mark.parametrize("change", [lambda b: b[:-1], lambda b: b[:, ::-1].copy()])
def test_batches_that_would_be_mislabelled_are_refused(change):
    class Wrong(Logistic):
        def start_epoch(self, epoch, batches):
            return change(batches)

    with pytest.raises(ValueError, match=r"shape \(25, 8\), with 4 positives and then"):
        trained(Wrong())


def test_scoring_rows_changes_nothing_of_the_run():
    class Looking(Logistic):
        def after_step(self):
            self.trainer.gradient(self.trainer.score(np.arange(20), graph=True).sum())

    for network in toys.BATCH_NORM, toys.DROPOUT:
        looked, plain = (trained(method(), network).state() for method in (Looking, Logistic))
        np.testing.assert_equal(looked, plain)


def test_in_a_search_a_method_meets_only_the_rows_that_are_trained_on(tmp_path):
    data, rows = toys.prepared(tmp_path / "toy", toys.PLAIN), np.arange(50, 150)
    learner = DatasetLearner(toys.settings_of("sopa"), data, Machine("cpu"), rows)
    trainer = learner.loss.trainer
    assert np.array_equal(trainer.positive, LABELS[rows])
    np.testing.assert_allclose(
        trainer.score(np.arange(100)), learner.score_split("train")[rows], atol=1e-6
    )
