from itertools import combinations

import numpy as np
import pytest
import torch
import toys

import dtp
from dtp.records.records import write_record
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from workflow.measure import tracking
from workflow.measure.bias import chance_of_being_highest
from workflow.measure.gradients import FrozenNetwork, angle
from workflow.measure.learner import DatasetLearner
from workflow.measure.probes import Probed
from workflow.running.machine import Machine


def probed_run(method, data, probes):
    settings = toys.settings_of(method, epochs=12, lr=1e-5, probes=probes)
    learner, labels = DatasetLearner(settings, data, Machine("cpu")), data.array("train", "labels")
    probed = Probed(lambda: learner, settings) if probes else learner
    train(probed, labels, Recipe.from_settings(settings))
    return learner.score_split("test"), probed


@pytest.mark.parametrize("network", [toys.CONV, toys.BATCH_NORM, toys.DROPOUT])
def test_probing_never_changes_the_run(network, tmp_path):
    data = toys.prepared(tmp_path / "toy", network)
    (plain, _), (probed, learner) = (probed_run("deeptoppush", data, n) for n in (0, 4))
    assert len(learner.probes) == 4 and np.array_equal(plain, probed)


def test_the_delayed_sample_finds_the_true_threshold(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN, rows=400)
    delayed, plain = (probed_run(m, data, 6)[1].probes for m in ("deeptoppush", "patmat_np"))
    assert sum(p["is_true"] for p in plain) < 3 < sum(p["is_true"] for p in delayed)
    for probe in delayed + plain:
        assert (probe["sampled_threshold"] == probe["true_threshold"]) == probe["is_true"]
        assert probe["sampled_threshold"] <= probe["true_threshold"]


def test_the_expected_gradient_is_the_mean_over_every_batch(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN, rows=12)
    learner = DatasetLearner(toys.settings_of("patmat_np"), data, Machine("cpu"))
    positive = torch.tensor(np.asarray(data.array("train", "labels")) > 0)
    frozen = FrozenNetwork(learner, positive, "quadratic")

    def sampled(negatives):
        rows = torch.cat([frozen.positives, torch.stack(negatives)])
        loss = dtp.TopPush()(learner.model(learner.fetch(rows)), positive[rows])
        parts = torch.autograd.grad(loss, list(learner.model.parameters()))
        return torch.cat([part.reshape(-1) for part in parts]).double()

    mean = torch.stack([sampled(batch) for batch in combinations(frozen.negatives, 3)]).mean(0)
    chances = chance_of_being_highest(9, 3)
    expected = frozen.gradient(frozen.positives, frozen.negatives[: len(chances)], chances)
    torch.testing.assert_close(expected, mean, atol=1e-5, rtol=0)
    assert angle(frozen.true_gradient(), sampled(tuple(frozen.negatives))) < 0.01
    assert angle(frozen.true_gradient(), expected) > 1


def trained_run(data, folder):
    """The weights of a trained network, stored as a run's record stores them."""
    settings = toys.settings_of("deeptoppush", epochs=3)
    learner = DatasetLearner(settings, data, Machine("cpu"))
    train(learner, data.array("train", "labels"), Recipe.from_settings(settings))
    write_record(folder / "run", {}, weights=learner.weights())
    return np.sort(learner.score_split("train")[data.array("train", "labels") == 0])[::-1]


def test_a_probe_ranks_its_threshold_among_the_trained_networks_negatives(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN, rows=400)
    negatives = trained_run(data, tmp_path)
    settings = toys.settings_of("patmat_np", epochs=8, lr=1e-12, probes=6, run="run")
    facts = tracking.measure(settings, data, Machine("cpu"), tmp_path / "probed").facts
    assert facts["negatives"] == 300 and len({probe["rank"] for probe in facts["probes"]}) > 1
    for probe in facts["probes"]:
        assert probe["sampled_threshold"] == pytest.approx(negatives[probe["rank"] - 1], abs=1e-5)


def test_each_rate_starts_from_the_trained_network_and_resumes_exactly(tmp_path, monkeypatch):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN, rows=400)
    trained_run(data, tmp_path)

    def probes(folder, *learning_rates):
        settings = toys.settings_of(
            "deeptoppush", epochs=6, probes=3, run="run", rates=learning_rates
        )
        return tracking.measure(settings, data, Machine("cpu"), tmp_path / folder).facts["probes"]

    whole, other = probes("whole", 0.1, 1e-9), probes("other", 0.1, 0.01)
    assert [probe["lr"] for probe in whole] == [1e-9] * 3 + [0.1] * 3
    assert whole[3:] == other[3:] and whole[:3] != other[:3]
    assert whole[0]["rank"] >= whole[1]["rank"] >= whole[2]["rank"]  # the network stands still

    def stop_in_the_second_turn(progress, total):
        if progress.steps > 0.6 * total:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            "workflow.measure.tracking.reporter", lambda settings: stop_in_the_second_turn
        )
        probes("stopped", 0.1, 1e-9)
    assert probes("stopped", 0.1, 1e-9) == whole
