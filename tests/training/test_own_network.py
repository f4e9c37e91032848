"""A user's torch network, named by the setting `network`."""

import json

import numpy as np
import pytest
import torch
import toys

import dtp
from dtp.records.records import read_scores
from dtp.trainer.loop import train
from dtp.trainer.setting import SettingsError
from workflow import train as job
from workflow.identity import StaleCodeError, network_settings
from workflow.measure.learner import DatasetLearner
from workflow.planning.jobs import Jobs
from workflow.receipts import Key
from workflow.running.machine import Machine, SkipError
from workflow.settings import checked

CPU = Machine("cpu")
# Its noise is in no layer, it needs contiguous memory, and its last layer is lazy.
SOURCE = """
import torch
from torch import nn

class Noisy(nn.Module):
    def __init__(self, shape):
        super().__init__()
        assert shape == (2, 10, 10)
        self.conv, self.last = nn.Conv2d(2, 3, 3), nn.LazyLinear(1)

    def forward(self, x):
        x = self.conv(x + 0.1 * self.training * torch.randn_like(x)).relu()
        return self.last(x.view(len(x), -1))

def two_outputs(shape):
    return nn.Sequential(nn.Flatten(), nn.LazyLinear(2))

def forgets_to_return(shape):
    pass
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my net.py").write_text(SOURCE)
    return tmp_path / "my net.py"


@pytest.fixture
def data(tmp_path):
    return toys.prepared(tmp_path / "toy", toys.CONV)


def learner_of(reference, data, method="deeptoppush", **changes):
    settings = toys.settings_of(method, **changes) | network_settings(reference)
    return DatasetLearner(settings, data, CPU)


def test_the_seed_alone_decides_the_start(file, data):
    first, same, other = (
        learner_of(f"{file}:Noisy", data, method, seed=seed).score_split("test")
        for method, seed in (("baseline", 1), ("sopa", 1), ("baseline", 2))
    )
    assert np.array_equal(first, same) and not np.allclose(first, other)


@pytest.mark.parametrize("method", ["baseline", "deeptoppush", "ap_perf", "ico"])
def test_it_resumes_exactly_although_it_draws_noise(method, file, data, tmp_path, monkeypatch):
    def scores(**options):
        learner = learner_of(f"{file}:Noisy", data, method, flip=True, average=0.5)
        train(learner, data.array("train", "labels"), learner.recipe, **options)
        return learner.score_split("test")

    assert np.array_equal(toys.stopped_and_resumed(scores, tmp_path, monkeypatch), scores())


def test_its_record_loads_only_with_the_code_that_was_trained(file, data, tmp_path):
    reference, record = f"{file}:Noisy", tmp_path / "record"
    given = toys.settings_of("deeptoppush", network=reference, average=0.5)
    job.train(job._settings(json.dumps(given), data), data, CPU, record)
    images = torch.tensor(data.array("test", "inputs")).permute(0, 3, 1, 2).contiguous() / 255
    scores = dtp.load_network(record, reference)(images).detach()[:, 0]
    np.testing.assert_allclose(scores, read_scores(record)["scores"], atol=1e-5)

    with pytest.raises(ValueError, match="if you trust that file, pass network="):
        dtp.load_network(record)
    file.write_text(SOURCE.replace("x.view(len(x), -1)", "x.movedim(1, -1).flatten(1)"))
    with pytest.raises(ValueError, match="the weights fit, but give other scores"):
        dtp.load_network(record, reference)
    file.write_text(SOURCE.replace("Conv2d(2, 3, 3)", "Conv2d(2, 4, 3)"))
    with pytest.raises(ValueError, match="the weights do not fit"):
        dtp.load_network(record, reference)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("two_outputs", r"one score a sample.*gave \(4, 2\)"),
        ("forgets_to_return", "must return an nn.Module, not None"),
        ("absent", "has no function absent"),
    ],
)
def test_a_function_that_gives_no_scorer_is_explained(name, message, file, data):
    with pytest.raises(ValueError, match=message):
        learner_of(f"{file}:{name}", data)


def test_a_file_that_cannot_run_is_refused_before_any_job(file):
    file.with_name("broken.py").write_text("def (")
    mistakes = {
        str(file): "must be FILE.py:NAME",
        f"{file.with_name('absent.py')}:Noisy": "cannot read",
        f"{file.with_name('broken.py')}:Noisy": "not valid Python",
    }
    for given, message in mistakes.items():
        with pytest.raises(SettingsError, match=message):
            checked({"network": given})


def test_code_that_changed_after_planning_is_not_run(file, data):
    settings = toys.settings_of("baseline", network=f"{file}:Noisy", network_code="0" * 16)
    with pytest.raises(StaleCodeError):
        DatasetLearner(settings, data, CPU)


def test_what_cannot_take_it_is_skipped_or_keeps_its_name(file, data):
    data.facts["kind"] = "documents"
    with pytest.raises(SkipError, match="takes images or vectors"):
        learner_of(f"{file}:Noisy", data)
    own, usual = Jobs("paper", checked({"network": f"{file}:Noisy"})), Jobs("paper", {})
    for key in Key("run", "imagenet", "pretrained", 1), Key("dataset", "svhn"):
        assert own[key].name == usual[key].name
