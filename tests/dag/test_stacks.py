"""A job trains a group of runs, and each keeps its own record."""

import numpy as np
import pytest
from checkouts import orders_of

from dtp.records.records import read_scores
from dtp.trainer import loop
from workflow.planning import stacks
from workflow.running.devices import Card

RUNS, SWEEP = "results/quick/tables/runs.csv", "results/quick/tables/sweep.csv"
TINY = {"smoke": True, "datasets": "3a4_sample", "methods": "baseline", "epochs": 3}
CARD = Card("0", "GPU-a1", 81_920)


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setattr(stacks, "_visible_cards", list)


def groups(project, table=RUNS, **config):
    orders = orders_of(project.plan(table, **{"methods": "baseline", **config})[0])
    jobs = [order["jobs"] for order in orders if order["jobs"][0]["key"][0] == "run"]
    return [[job["settings"]["seed"] for job in group] for group in jobs]


@pytest.mark.parametrize(
    ("cards", "config", "sizes"),
    [
        ([], {"datasets": "bank"}, [10]),
        ([], {"datasets": "bank", "cores": 4}, [2, 3, 2, 3]),
        ([], {"datasets": "bank", "cores": 2, "methods": "baseline,tfco"}, [10, 10]),
        ([], {"datasets": "bank", "cores": 16}, [1] * 10),
        ([], {"datasets": "bank", "seeds": 250}, [83, 83, 84]),
        ([], {"datasets": "bank", "stack": 1}, [1] * 10),
        ([], {"datasets": "bank", "stack": 5, "processes": 2}, [1] * 10),
        ([], {"datasets": "cifar100"}, [1] * 10),
        ([], {"datasets": "cifar100", "stack": 6}, [5, 5]),
        ([CARD], {"datasets": "cifar100", "cores": 16}, [10]),
        ([CARD, CARD], {"datasets": "cifar100"}, [5, 5]),
        ([CARD], {"datasets": "cifar100", "batch_size": 2048}, [3, 3, 4]),
        ([Card("0", "GPU-b2", 2048)], {"datasets": "cifar100"}, [1] * 10),
        ([CARD], {"datasets": "cifar100", "device": "cpu"}, [1] * 10),
        ([CARD], {"datasets": "ember"}, [1] * 10),
        ([CARD], {"datasets": "cifar100", "local": False}, [1] * 10),
        ([], {"datasets": "cifar100", "local": False, "device": "cuda"}, [10]),
    ],
)
def test_a_groups_size_follows_the_device_its_memory_the_network_and_the_cores(
    project, monkeypatch, cards, config, sizes
):
    monkeypatch.setattr(stacks, "_visible_cards", lambda: cards)
    assert [len(group) for group in groups(project, **config)] == sizes


def test_runs_with_other_settings_never_share_a_group(project):
    found = groups(project, SWEEP, datasets="bank", seeds=2, sweep={"lr": [0.1, 0.2]})
    assert found == [[1, 2], [1, 2]]


def test_more_seeds_train_only_the_new_ones_and_the_stack_is_no_part_of_a_name(project):
    project.run(RUNS, **TINY, seeds=2)
    before = project.records()
    assert groups(project, **TINY, seeds=5) == [[3, 4, 5]]
    project.run(RUNS, **TINY, seeds=5)
    assert before.items() <= project.records().items()
    assert sorted(run["hardware"]["stack"] for run in project.records().values()) == [2, 2, 3, 3, 3]
    assert not project.plan(RUNS, **TINY, seeds=5, stack=1)[1]


@pytest.mark.parametrize("stack", [1, 4])
def test_a_killed_group_resumes_under_another_stack(project, monkeypatch, stack):
    def stop_at_the_second(*arguments, save=loop.save_checkpoint):
        save(*arguments)
        if len(list(project.folder.glob("results/records/*/checkpoint.*"))) == 2:
            raise KeyboardInterrupt

    project.run(RUNS.replace("results", "whole"), **TINY, seeds=4, results="whole", stack=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", stop_at_the_second)
        project.run(RUNS, **TINY, seeds=3)
    resumed, load = set(), loop.load_checkpoint
    monkeypatch.setattr(loop, "load_checkpoint", lambda path: resumed.add(path) or load(path))
    project.run(RUNS, **TINY, seeds=4, stack=stack)
    assert len(resumed) == 2 and len(project.records()) == 4
    for alone in project.records("whole"):
        scores = read_scores(project.folder / "results/records" / alone.name)["scores"]
        np.testing.assert_allclose(scores, read_scores(alone)["scores"], atol=1e-4)


def test_the_runs_that_a_failing_group_has_finished_are_kept(project):
    project.edit("code/bright.py", "    inputs =", '    assert settings["seed"] != 2\n    inputs =')
    config = {**TINY, "methods": "bright", "seeds": 3}
    del config["epochs"]
    project.run(RUNS, **config)
    assert groups(project, **config) == [[2, 3]] and len(project.records()) == 1
