"""What the first release stored still opens, and what is damaged or another run's does not."""

import json
import shutil

import numpy as np
import pytest

from data.prepared import Prepared
from dtp.records import records
from dtp.records.files import DamagedError
from dtp.trainer import loop
from dtp.trainer.checkpoints import load_checkpoint
from workflow import train as job
from workflow.accept import take_over
from workflow.identity import ROOT, measuring_code, record_key
from workflow.planning.published import read_manifest
from workflow.running.machine import Machine

FORMAT1 = ROOT / "tests/format1"
DATA = Prepared(FORMAT1 / "prepared")
CHECKPOINT = "checkpoint.safetensors"


def settings(**changes):
    given = {"method": "deeptoppush", "epochs": 3, "lr": 0.01, "optimizer": "adam", **changes}
    return job._settings(json.dumps(given), DATA)


def train(folder, **changes):
    job.train(settings(**changes), DATA, Machine("cpu"), folder)
    return records.read_scores(folder)["scores"]


def interrupted(folder, monkeypatch, saving=True, **changes):
    def stop(*arguments, save=loop.save_checkpoint):
        if saving:
            save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", stop)
        train(folder, **changes)


def test_the_first_releases_dataset_record_and_manifest_open():
    DATA.verify()
    record = FORMAT1 / "record"
    assert np.array_equal(records.read_scores(record)["labels"], DATA.array("test", "labels"))
    assert records.read_weights(record)["layers.0.weight"].shape == (6, 5)
    assert [key.method for key in read_manifest("format1", ROOT / "tests")] == [
        *("", "baseline", "deeptoppush")
    ]


def test_the_first_releases_checkpoint_is_taken_over_for_its_own_run_alone(tmp_path):
    def touch(**changes):
        return take_over(folder, record_key("run", settings(**changes), DATA.facts, code), [folder])

    folder = shutil.copytree(FORMAT1 / "unfinished", tmp_path / "run")
    shutil.copytree(FORMAT1 / "record", tmp_path / "finished")  # it names that release's code
    code = measuring_code("run", "deeptoppush", "arrays")
    with pytest.raises(ValueError, match=r"another run's checkpoint.*--touch"):
        train(folder)
    assert not touch(lr=0.02) and touch()
    saved = load_checkpoint(folder / CHECKPOINT)[0]
    expected = records.read_scores(FORMAT1 / "record")["scores"]
    np.testing.assert_allclose(train(folder), expected, atol=1e-4)
    assert records.read_facts(folder)["timings"]["train_seconds"] > saved.seconds > 0
    assert records.read_facts(folder)["history"][:1] == saved.history


def test_a_run_never_goes_on_from_the_checkpoint_of_another(tmp_path, monkeypatch):
    interrupted(tmp_path, monkeypatch, saving=False)
    interrupted(tmp_path, monkeypatch, lr=0.5)
    with pytest.raises(ValueError, match="another run's checkpoint"):
        train(tmp_path)


def test_a_damaged_checkpoint_is_named_and_the_run_starts_anew(tmp_path, monkeypatch, capsys):
    interrupted(tmp_path / "run", monkeypatch)
    path = tmp_path / "run" / CHECKPOINT
    path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert np.array_equal(train(tmp_path / "run"), train(tmp_path / "whole"))
    assert f"{path} is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("with_checksums", [True, False])
def test_damaged_scores_are_named(tmp_path, with_checksums):
    if with_checksums:
        train(tmp_path)
    else:
        shutil.copytree(FORMAT1 / "record", tmp_path, dirs_exist_ok=True)
    path = tmp_path / records.SCORES
    whole = path.read_bytes()
    for damaged in whole[:-50], whole[:100] + bytes(50) + whole[150:]:
        path.write_bytes(damaged)
        with pytest.raises(DamagedError, match=f"{path} is damaged"):
            records.read_scores(tmp_path)


def test_a_whole_record_that_a_kill_left_beside_the_old_one_takes_its_place(tmp_path):
    expected = train(tmp_path / "new")
    shutil.copytree(tmp_path / "new", tmp_path / "run/.next", ignore=shutil.ignore_patterns(".*"))
    assert np.array_equal(train(tmp_path / "run"), expected)
    assert records.read_facts(tmp_path / "run") == records.read_facts(tmp_path / "new")
