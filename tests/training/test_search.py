import json
import math

import numpy as np
import pytest
import toys

from baselines import gradient_boosting
from dtp.metrics import auc, partial_auc
from dtp.records.records import read_facts, read_scores
from workflow import train
from workflow.measure import search, validation
from workflow.measure.search import on_edge, walk
from workflow.planning.jobs import Jobs
from workflow.running.machine import Machine

GRID = {"lr": [1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0], "surrogate": ["quadratic", "hinge"]}
START = {"lr": 1e-3, "surrogate": "quadratic"}


def hill(point):
    """Highest at a rate of 1, with the hinge; any higher rate diverges."""
    area = 0.5 + math.log10(point["lr"]) / 10 + (point["surrogate"] == "hinge") / 100
    return {"settings": point, "partial_auc": area if point["lr"] <= 1 else None}


def test_the_walk_climbs_and_surrounds_the_winner():
    trials = walk(GRID, START, 8, hill)
    best = max(trials, key=lambda trial: trial["partial_auc"] or 0)
    assert len(trials) == 8 and best["settings"] == {"lr": 1.0, "surrogate": "hinge"}
    assert on_edge(best, trials) == []


def test_a_winner_on_the_edge_is_reported():
    trials = walk(GRID, START, 3, hill)
    assert on_edge(trials[-1], trials) == ["lr"]


def test_every_method_gets_the_same_budget():
    jobs = Jobs("tuned", {})
    searches = {key.method: jobs[key].settings for key in jobs.keys("search", ["fashion_mnist"])}
    assert list(searches) == toys.FIVE_METHODS
    assert (
        len({(s["trials"], s["epochs"], s["lr"], len(s["grid"])) for s in searches.values()}) == 1
    )


def test_the_field_has_nine_methods_with_the_searches_of_tuned():
    field, tuned = Jobs("field", {}), Jobs("tuned", {})
    for key in tuned.keys("search", ["fashion_mnist"]):
        assert field[key].settings == tuned[key].settings
    searches = [field[key].settings for key in field.keys("search", field.experiment.selected)]
    assert len(searches) == 9 * 5
    assert {(s["trials"], s["epochs"], len(s["grid"])) for s in searches} == {(10, 20, 2)}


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
    settings = toys.settings_of("deeptoppush", grid=GRID, trials=3, epochs=20)
    facts = search.measure(settings, data, Machine("cpu"), tmp_path / "record").facts
    assert len(facts["trials"]) == 3
    held = data.validation_mask()
    first_feature = data.array("train", "inputs")[:, 0]  # tells the rows apart
    assert held.sum() == 40 and set(np.concatenate(seen)) == set(first_feature[~held])


def test_a_larger_budget_trains_only_the_new_trials(tmp_path, monkeypatch):
    data, measure, trained = toys.prepared(tmp_path / "toy", toys.PLAIN), validation.measure, []
    monkeypatch.setattr(validation, "measure", lambda *args: trained.append(args) or measure(*args))

    def trials_of(budget, **changed):
        settings = toys.settings_of("deeptoppush", grid=GRID, trials=budget, epochs=1, **changed)
        folder = tmp_path / "records" / str(budget)
        return search.measure(settings, data, Machine("cpu"), folder).facts["trials"]

    assert trials_of(2) == trials_of(3)[:2]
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
