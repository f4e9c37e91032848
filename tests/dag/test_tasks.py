"""Each class against the rest, from one prepared copy of the inputs."""

import json

import numpy as np
import pytest

from data import DATASETS, Dataset
from data.prepared import Prepared
from dtp.records.records import read_scores
from workflow import publish, train
from workflow.planning import published
from workflow.planning.experiment import load_preset
from workflow.planning.jobs import Jobs
from workflow.receipts import Key
from workflow.running.machine import Machine
from workflow.settings import checked

RUNS = "results/quick/tables/runs.csv"
BLOBS = """
import numpy as np
from data.order import Description
from data.prepared import save_split

def prepare(order):
    random, classes = np.random.default_rng(0), np.arange(600) % 3
    for split in "train", "test":
        inputs = (np.eye(3)[classes] + random.normal(0, 0.3, (600, 3))).astype(np.float32)
        save_split(order.folder, split, classes == 1, inputs=inputs, classes=classes)
    return Description([{"layer": "dense", "units": 1}], "3", "none", positives=1)
"""
SMALL = {"datasets": "blobs", "methods": "baseline", "epochs": 5, "lr": 0.3, "seeds": 1}


@pytest.fixture
def blobs(project, monkeypatch):
    project.add_dataset("blobs", BLOBS)
    monkeypatch.setitem(DATASETS, "blobs", Dataset("Blobs", "blobs", 600, 1, classes=3, usual=1))
    return project


@pytest.mark.parametrize("method", ["weighted_baseline", "gradient_boosting"])
def test_every_task_learns_its_own_class_from_one_copy(blobs, method):
    config = {"datasets": "blobs", "seeds": 1} if method == "gradient_boosting" else SMALL
    blobs.run(RUNS, **config | {"methods": method}, positive="all")
    rows = blobs.table(RUNS)
    assert len(rows) == 3 and all(float(row["auc"]) > 0.95 for row in rows)
    assert len([*blobs.folder.glob("resources/prepared/*/dataset.json")]) == 1
    for folder, run in blobs.records().items():
        positive = run["settings"].get("positive", 1)
        assert np.array_equal(read_scores(folder)["labels"], np.arange(600) % 3 == positive)
        assert run["caveat"] == (f"another positive class ({positive})" if positive != 1 else "")
        assert run["hardware"].get("stack", 3) == 3


def test_the_usual_task_keeps_its_runs_and_a_stacked_task_equals_one_alone(blobs):
    blobs.run(RUNS, **SMALL)
    assert blobs.due(RUNS, **SMALL, positive=1) == []
    assert len(blobs.run(RUNS, **SMALL, positive="0,1,2")) == 2
    ((folder, run),) = [
        item for item in blobs.records().items() if item[1]["settings"].get("positive") == 0
    ]
    data = Prepared(next(blobs.folder.glob("resources/prepared/*/dataset.json")).parent)
    settings = train._settings(json.dumps(run["settings"]), data)
    train.train(settings, data.task(settings), Machine("cpu"), blobs.folder / "alone")
    alone = read_scores(blobs.folder / "alone")["scores"]
    np.testing.assert_allclose(read_scores(folder)["scores"], alone, atol=1e-4)


ONE_START = {"optimizer": "sgd", "batch_size": 32}


def test_one_search_serves_all_tasks_by_their_mean(blobs):
    config = {key: value for key, value in SMALL.items() if key != "lr"}
    blobs.run(RUNS, **config, positive="all", trials=2, grid={"lr": [0.3, 1e-9]}, **ONE_START)
    (search,), trials = blobs.records(kind="search").values(), blobs.records(kind="trial").values()
    assert len(trials) == 6 and search["winner"]["lr"] == 0.3
    assert {trial["settings"]["lr"] for trial in trials} == {0.3, 1e-9}
    assert {trial["hardware"]["stack"] for trial in trials} == {3}
    for tried in search["trials"]:
        own = [
            t["partial_auc"] for t in trials if tried["settings"].items() <= t["settings"].items()
        ]
        assert len(own) == 3 and tried["partial_auc"] == pytest.approx(np.mean(own))
    assert [run["settings"]["lr"] for run in blobs.records().values()] == [0.3] * 3


@pytest.mark.parametrize(("positive", "searched", "probed"), [("all", 10, None), ("7,3", 2, 3)])
def test_a_search_takes_ten_tasks_at_most_and_probes_and_timings_take_one(
    positive, searched, probed
):
    jobs = Jobs("paper", checked({"positive": positive, "trials": 2, "methods": "deeptoppush"}))
    (search,), (timing,), (bias,) = (
        jobs.keys(k, ["cifar100"]) for k in ("search", "timing", "bias")
    )
    assert len(jobs[search].settings["tasks"]) == searched and timing.positive is None
    assert jobs[bias].needs["run"].key == Key("run", "cifar100", "deeptoppush", 1, probed)
    assert jobs[bias].settings.get("positive") == probed


def test_published_tasks_can_be_chosen_and_a_new_method_joins_them(blobs, monkeypatch, request):
    for key, value in {"positive": [0, 1], "epochs": 2}.items():
        monkeypatch.setitem(load_preset("quick")["settings"], key, value)
    monkeypatch.setattr(published, "PUBLISHED", into := blobs.folder / "published")
    published.published_records.cache_clear()
    request.addfinalizer(published.published_records.cache_clear)
    blobs.run(RUNS, datasets="blobs", methods="baseline", seeds=1)
    assert publish.publish("quick", into=into) == 3
    assert {key.positive for key in published.read_manifest("quick", into)} == {None, 0}
    assert blobs.run(RUNS, published=True, positive=0) == [] and len(blobs.table(RUNS)) == 1
    assert len(blobs.run(RUNS, published=True, methods="deeptoppush")) == 2
    assert len(blobs.table(RUNS)) == 4


def test_pretrained_is_skipped_without_a_classifier_of_imagenet(project, monkeypatch):
    monkeypatch.setattr(Prepared, "has", lambda self, split, name: name == "labels")
    project.run(RUNS, smoke=True, datasets="imagenet", methods="pretrained")
    assert "no classifier of ImageNet" in project.table(RUNS)[0]["missing"]
