"""`--touch` takes over what other code has trained, and the mark of that stays."""

import shutil
from dataclasses import replace

import pytest
from checkouts import COUNTING

from dtp.records.files import read_json
from dtp.trainer import loop
from dtp.trainer.checkpoints import load_checkpoint
from workflow.identity import ROOT, digest
from workflow.methods import METHODS

RUNS = "results/smoke/tables/runs.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "counts", "seeds": 1}
TINY = {"datasets": "3a4_sample", "methods": "baseline", "seeds": 2, "epochs": 3, "device": "cpu"}


def test_it_accepts_the_runs_of_other_code_on_the_same_data(project, capsys):
    project.add_method("counts", COUNTING)
    project.run(RUNS, **SMALL)
    (before,) = project.table(RUNS)
    project.edit("code/counts.py", "return inputs", "return -inputs")
    project.edit_ours("data/fashion_mnist.py")
    more = {**SMALL, "seeds": 2}
    project.touch(RUNS, **more)
    assert "accepted: 1." in capsys.readouterr().err
    assert project.run(RUNS, **more) == ["fashion_mnist counts 2"]
    old, new = project.table(RUNS)
    assert old["auc"] == before["auc"]
    assert (old["other_code"], new["other_code"]) == ("1", "0")
    assert "other code" in (project.folder / RUNS).with_suffix(".md").read_text()

    shutil.rmtree("results/smoke")  # the acceptance lies with the records
    project.edit_ours("data/fashion_mnist.py", "import math", "import math, re")
    project.run(RUNS, **more)
    assert project.starts() == 2


def test_it_accepts_no_run_of_other_data_or_of_another_class(project, monkeypatch, capsys):
    config = {**SMALL, "methods": "bright"}
    project.run(RUNS, **config)
    project.touch(RUNS, **config, positive=3)
    assert project.due(RUNS, **config, positive=3)
    project.edit_ours("data/fashion_mnist.py")
    monkeypatch.setattr("data.fashion_mnist.T_SHIRT", 3)
    project.touch(RUNS, **config)
    assert project.due(RUNS, **config) and "accepted: 1" not in capsys.readouterr().err


def test_it_accepts_a_run_of_the_first_release(project):
    stored = ROOT / "tests/format1/smoke_records"
    shutil.copytree(stored, "results/records")
    config = {**SMALL, "methods": "baseline"}
    project.touch(RUNS, **config)
    assert project.run(RUNS, **config) == []
    (row,) = project.table(RUNS)
    assert (row["record"], row["other_code"]) == (f"records/{next(stored.iterdir()).name}", "1")


def test_a_setting_that_is_newer_than_a_record_counts_as_its_default(project, monkeypatch):
    config = {**SMALL, "methods": "bright"}
    with monkeypatch.context() as patch:
        patch.setitem(METHODS, "bright", replace(METHODS["bright"], settings={}))
        project.edit("code/bright.py", 'settings["noise"]', "9")
        project.run(RUNS, **config)
    for changes, due in ({}, 0), ({"noise": 1}, 1):
        project.touch(RUNS, **config, **changes)
        assert len(project.due(RUNS, **config, **changes)) == due


@pytest.mark.parametrize("outputs_are_kept", [True, False])
def test_of_two_records_it_takes_the_one_last_drawn_or_else_neither(
    project, capsys, outputs_are_kept
):
    config = {**SMALL, "methods": "bright"}
    project.run(RUNS, **config)
    good = project.table(RUNS)[0]["record"]
    for old, new in ("return inputs", "return -inputs"), ("return -inputs", "return inputs"):
        project.edit("code/bright.py", old, new)
        project.run(RUNS, **config)
    project.edit("code/bright.py", "import numpy as np", "import os, numpy as np")
    if not outputs_are_kept:
        shutil.rmtree("results/smoke")
    project.touch(RUNS, **config)
    if outputs_are_kept:
        assert project.run(RUNS, **config) == [] and project.table(RUNS)[0]["record"] == good
    else:
        said = capsys.readouterr().err
        assert "Not accepted" in said and good in said and project.due(RUNS, **config)


def interrupt_seed_two(project, monkeypatch):
    def stop(*arguments, save=loop.save_checkpoint):
        save(*arguments)
        raise KeyboardInterrupt

    project.run(RUNS, **TINY | {"seeds": 1})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", stop)
        project.run(RUNS, **TINY)
    (checkpoint,) = project.folder.glob("results/records/*/checkpoint.safetensors")
    return checkpoint


@pytest.mark.parametrize("release", ["this", "the second"])
def test_it_takes_over_an_unfinished_run(project, monkeypatch, capsys, release):
    checkpoint = interrupt_seed_two(project, monkeypatch)
    saved = load_checkpoint(checkpoint)[0]
    if release == "the second":  # it kept only the hash of the run's key
        started = checkpoint.with_name("started.json")
        checkpoint.with_name(".run").write_text(digest(read_json(started)))
        started.unlink()
    for edit in "import os", "import re":  # the second takes over from the first
        project.edit_ours("dtp/losses/cross_entropy.py", "\nfrom ", f"\n{edit}\nfrom ")
        project.touch(RUNS, **TINY, lr=0.5)
        assert "Unfinished runs: 0." in capsys.readouterr().err
        project.touch(RUNS, **TINY)
        assert "accepted: 1. Unfinished runs: 1." in capsys.readouterr().err

    resumed, load = [], loop.load_checkpoint
    monkeypatch.setattr(loop, "load_checkpoint", lambda at: resumed.append(load(at)[0]) or load(at))
    assert project.run(RUNS, **TINY) == ["3a4_sample baseline 2"] and resumed == [saved]
    assert [row["other_code"] for row in project.table(RUNS)] == ["1", "1"]
