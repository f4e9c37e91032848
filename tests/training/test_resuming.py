"""Nothing is lost, and nothing changes: real processes, really killed."""

import json
import subprocess
import sys

import numpy as np
import pytest
import toys
from safetensors.numpy import load_file

from dtp.records.files import locked
from dtp.records.records import read_facts, read_scores
from dtp.trainer.checkpoints import load_checkpoint
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from dtp.trainer.setting import SettingsError
from workflow import train as job
from workflow.identity import ROOT
from workflow.measure.learner import DatasetLearner
from workflow.running.machine import Machine

CPU = Machine("cpu")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return toys.prepared(tmp_path_factory.mktemp("data") / "toy", toys.CONV, rows=800)


def start(settings, data, folder, launcher=(), mishap=None):
    arguments = [json.dumps(settings), data.folder, folder, "--device", "cpu"]
    program = ["tests.training.stop_at_checkpoint", mishap] if mishap else ["workflow.train"]
    command = [sys.executable, *launcher, "-m", *program, *arguments]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True)


def assert_same_run(folder, expected):
    assert np.array_equal(read_scores(folder)["scores"], read_scores(expected)["scores"])
    for field in "history", "summary", "status":
        assert read_facts(folder)[field] == read_facts(expected)[field]


@pytest.mark.parametrize(
    "method",
    [
        m if m == "deeptoppush" else pytest.param(m, marks=pytest.mark.slow)
        for m in toys.FIVE_METHODS
    ],
)
def test_a_killed_run_ends_bit_for_bit_as_an_unbroken_one(method, data, tmp_path):
    settings = toys.settings_of(method, epochs=3, lr=1e-3)
    job.train(job._settings(json.dumps(settings), data), data, CPU, tmp_path / "whole")
    start(settings, data, tmp_path / "killed", mishap="kill").communicate()
    saved, _ = load_checkpoint(tmp_path / "killed" / "checkpoint.safetensors")
    assert len(saved.history) == 1

    job.train(job._settings(json.dumps(settings), data), data, CPU, tmp_path / "killed")
    assert_same_run(tmp_path / "killed", tmp_path / "whole")
    assert not (tmp_path / "killed" / "checkpoint.safetensors").exists()


@pytest.mark.parametrize("network", [toys.CONV, toys.BATCH_NORM, toys.DROPOUT])
def test_all_state_survives_a_stop_within_an_epoch(network, tmp_path, monkeypatch):
    monkeypatch.setattr("dtp.trainer.loop.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("dtp.trainer.loop.BLOCK_SAMPLES", 64)
    data = toys.prepared(tmp_path / "toy", network)
    recipe = {"optimizer": "adam", "average": 0.9, "schedule": "cosine", "lr": 1e-4}
    if network is toys.CONV:
        recipe |= {"flip": True, "shift": 1, "warm_up": 0.8}
    settings = toys.settings_of("deeptoppush", **recipe)

    def stop(progress, total):
        if progress.steps == 8:
            raise KeyboardInterrupt

    def scores(**options):
        learner, labels = DatasetLearner(settings, data, CPU), data.array("train", "labels")
        train(learner, labels, Recipe.from_settings(settings), **options)
        return learner.score_split("test")

    with pytest.raises(KeyboardInterrupt):
        scores(checkpoint=tmp_path / "state", report=stop)
    assert np.array_equal(scores(checkpoint=tmp_path / "state", report=stop), scores())


@pytest.mark.slow
def test_a_full_disk_keeps_the_last_checkpoint_and_two_commands_share_one_run(data, tmp_path):
    settings, folder = toys.settings_of("deeptoppush", epochs=3), tmp_path / "run"
    assert "File too large" in start(settings, data, folder, mishap="full disk").communicate()[1]
    assert len(load_checkpoint(folder / "checkpoint.safetensors")[0].history) == 1

    with locked(folder / ".lock"):
        both = [start(settings, data, folder) for _ in range(2)]
        assert all(any("waiting" in line for line in process.stderr) for process in both)
    assert [(process.communicate(), process.returncode)[1] for process in both] == [0, 0]
    job.train(job._settings(json.dumps(settings), data), data, CPU, tmp_path / "whole")
    assert_same_run(folder, tmp_path / "whole")


@pytest.mark.slow
def test_when_one_of_two_processes_dies_the_run_stops_and_resumes(data, tmp_path):
    meet = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", *meet]
    settings, folder = toys.settings_of("deeptoppush", epochs=5, lr=1e-4), tmp_path / "shared"
    process = start(settings, data, folder, torchrun, mishap="kill")
    process.communicate()  # it returns only when the other process has closed the pipe too
    assert process.returncode and (folder / "checkpoint.safetensors").exists()
    assert not (folder / "run.json").exists()

    process = start(settings, data, folder, torchrun)
    assert process.communicate() and process.returncode == 0
    assert read_facts(folder)["hardware"]["processes"] == 2
    job.train(job._settings(json.dumps(settings), data), data, CPU, tmp_path / "alone")
    shared, alone = (load_file(f / "weights.safetensors") for f in (folder, tmp_path / "alone"))
    for name in alone:
        np.testing.assert_allclose(shared[name], alone[name], atol=1e-6)


def test_another_runs_folder_is_refused(data, tmp_path):
    job.train(toys.settings_of("baseline", epochs=1), data, CPU, tmp_path)
    with pytest.raises(ValueError, match="another run's record"):
        job.train(toys.settings_of("baseline", epochs=2), data, CPU, tmp_path)


def test_divergence_and_collapse_are_recorded_as_such(data, tmp_path):
    recipes = {"diverged": {"lr": 1e30}, "collapsed": {"lr": 0.1, "penalty": 4.0}}
    for status, recipe in recipes.items():
        job.train(toys.settings_of("deeptoppush", **recipe), data, CPU, tmp_path / status)
        assert read_facts(tmp_path / status)["status"] == status


@pytest.mark.parametrize("mistake", [{"optimizer": "Adam"}, {"epochs": 0}, {"tau": 5}, {"rate": 1}])
def test_a_single_runs_settings_are_checked(data, mistake):
    with pytest.raises(SettingsError, match=next(iter(mistake))):
        job._settings(json.dumps({"method": "patmat_np", **mistake}), data)
