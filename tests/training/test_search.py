import json
import math
from collections import Counter

import numpy as np
import pytest
import toys

from baselines import gradient_boosting
from dtp.metrics import auc, partial_auc
from dtp.records.records import read_facts, read_scores
from workflow import train
from workflow.measure import search, validation
from workflow.measure.search import on_edge, walk
from workflow.planning.experiment import Experiment
from workflow.planning.jobs import Jobs
from workflow.running.machine import Machine

GRID = {"lr": [1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0], "surrogate": ["quadratic", "hinge"]}
STARTS = [{"optimizer": "sgd", "batch_size": 32}, {"optimizer": "adam", "batch_size": 512}]
START = {"lr": 1e-3, "surrogate": "quadratic"}


def hill(point):
    """Highest at a rate of 1, with the hinge; any higher rate diverges."""
    area = 0.5 + math.log10(point["lr"]) / 10 + (point["surrogate"] == "hinge") / 100
    return {"settings": point, "partial_auc": area if point["lr"] <= 1 else None}


def test_the_walk_climbs_and_surrounds_the_winner():
    trials = walk(GRID, START, 8, hill)
    best = max(trials, key=lambda trial: trial["partial_auc"] or 0)
    assert len(trials) == 8 and best["settings"] == {"lr": 1.0, "surrogate": "hinge"}
    assert on_edge(GRID, best, trials) == []


def test_a_walk_whose_trials_all_fail_lowers_the_rate():
    def cliff(point):
        return hill(point) | ({"partial_auc": None} if point["lr"] > 1e-3 else {})

    trials = walk(GRID, START | {"lr": 1.0}, 6, cliff)
    assert [trial["settings"]["lr"] for trial in trials[:4]] == [1.0, 0.1, 1e-2, 1e-3]
    assert max(trials, key=search.sort_key)["settings"] == {"lr": 1e-3, "surrogate": "hinge"}


def test_a_winner_on_the_edge_is_reported():
    trials = walk(GRID, START, 3, hill)
    assert on_edge(GRID, trials[-1], trials) == ["lr"]


def test_twelve_trials_reach_every_setting_though_each_move_helps():
    grid = {"lr": [*range(9)], "penalty": [*range(9)], "own": [*range(9)]}

    def slope(point):
        distance = abs(point["lr"] - 6) + abs(point["penalty"] - 7) + abs(point["own"] - 5)
        return {"settings": point, "partial_auc": 1 - distance / 100}

    trials = walk(grid, dict.fromkeys(grid, 4), 12, slope)
    assert max(trials, key=search.sort_key)["settings"] == {"lr": 6, "penalty": 7, "own": 5}


@pytest.mark.parametrize(("preset", "count"), [("tuned", 5), ("field", 10 * 6)])
def test_every_method_gets_the_same_search(preset, count):
    jobs = Jobs(preset, {})
    searches = [jobs[key].settings for key in jobs.keys("search", jobs.experiment.selected)]
    assert len(searches) == count
    for each in searches:
        assert (each["trials"], each["lr"], each["average"]) == (24, 3e-3, 0.25)
        assert list(each["grid"])[:2] == ["lr", "penalty"]
        assert len(each["grid"]) == 2 + (each["method"] != "baseline")
        large = 32 if each["method"] == "ap_perf" else 512
        assert each["starts"] == [STARTS[0], STARTS[1] | {"batch_size": large}]
    assert len({(s["dataset"], s["epochs"], str(s.get("tasks"))) for s in searches}) == count / len(
        {s["method"] for s in searches}
    )


def test_the_field_has_ten_runs_of_each_method_on_each_dataset():
    jobs = Jobs("field", {})
    runs = Counter((key.dataset, key.method) for key in jobs.keys("run", jobs.experiment.selected))
    assert len(runs) == 10 * 6 + 3
    assert all(count == (100 if key[0] == "cifar100" else 10) for key, count in runs.items())


@pytest.mark.parametrize(
    ("config", "starts"),
    [
        ({"batch_size": 64}, [{"optimizer": "sgd"}, {"optimizer": "adam"}]),
        ({"batch_size": 64, "optimizer": "sgd"}, [{}]),
        ({"grid": {"batch_size": [8, 16]}}, [{"optimizer": "sgd"}, {"optimizer": "adam"}]),
    ],
)
def test_a_search_keeps_what_the_config_fixes(config, starts):
    assert Experiment("tuned", config).starts("fashion_mnist", "deeptoppush") == starts


def test_each_start_gets_half_of_the_trials(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN)
    settings = toys.settings_of("deeptoppush", grid=GRID, starts=STARTS, trials=5, epochs=1)
    facts = search.measure(settings, data, Machine("cpu"), tmp_path / "search").facts
    trained = [read_facts(folder)["settings"] for folder in tmp_path.glob("?" * 16)]
    set_ups = Counter((each["optimizer"], each["batch_size"]) for each in trained)
    assert set_ups == {("sgd", 32): 3, ("adam", 512): 2}
    assert facts["winner"] == max(facts["trials"], key=search.sort_key)["settings"]
    assert set(facts["on_edge"]) <= {"lr"}


def test_boosting_is_a_reference_that_learns_a_table(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN, rows=600)
    scores = gradient_boosting.score(data.folder, {"seed": 1})
    assert auc(data.array("test", "labels"), scores) > 0.85


def test_the_search_needs_no_test_set_and_never_trains_on_its_validation_rows(
    tmp_path, monkeypatch
):
    data, seen = toys.prepared(tmp_path / "toy", toys.PLAIN), []
    for path in data.folder.glob("test_*"):
        path.unlink()
    monkeypatch.setattr(
        "dtp.trainer.learner.Learner.step",
        lambda learner, rows: seen.append(learner.fetch(rows)[:, 0]) or 0.0,
    )
    settings = toys.settings_of("deeptoppush", grid=GRID, starts=STARTS, trials=3, epochs=20)
    facts = search.measure(settings, data, Machine("cpu"), tmp_path / "record").facts
    assert len(facts["trials"]) == 3
    held = data.validation_mask()
    first_feature = data.array("train", "inputs")[:, 0]  # tells the rows apart
    assert held.sum() == 40 and set(np.concatenate(seen)) == set(first_feature[~held])


def test_a_larger_budget_trains_only_the_new_trials(tmp_path, monkeypatch):
    data, measure, trained = toys.prepared(tmp_path / "toy", toys.PLAIN), validation.measure, []
    monkeypatch.setattr(validation, "measure", lambda *args: trained.append(args) or measure(*args))

    def trials_of(budget, **changed):
        changed |= {"grid": GRID, "starts": STARTS, "trials": budget, "epochs": 1}
        settings = toys.settings_of("deeptoppush", **changed)
        folder = tmp_path / "records" / str(budget)
        return search.measure(settings, data, Machine("cpu"), folder).facts["trials"]

    assert trials_of(2) == trials_of(3)[::2]
    assert len(trained) == 3
    trials_of(1, penalty=0.5)
    assert len(trained) == 4


def test_a_trial_from_the_command_line_scores_the_validation_rows(tmp_path, monkeypatch, capsys):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN)
    for path in data.folder.glob("test_*"):
        path.unlink()
    monkeypatch.setattr(type(data), "verify", lambda data: None)  # it would miss those files

    def try_out(**settings):
        arguments = [json.dumps(settings), str(data.folder), str(tmp_path / "trial"), "--validate"]
        monkeypatch.setattr("sys.argv", ["train", *arguments, "--device", "cpu"])
        train.main()

    try_out(method="deeptoppush", epochs=3, lr=1e-2)
    labels, stored = np.asarray(data.array("train", "labels")), read_scores(tmp_path / "trial")
    assert np.array_equal(stored["labels"], labels[data.validation_mask()])
    area = partial_auc(**stored, max_fpr=0.01)
    assert read_facts(tmp_path / "trial")["partial_auc"] == area
    assert f"up to 1%: {area:.4f}" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="needs a method that trains a network"):
        try_out(method="random_forest")
