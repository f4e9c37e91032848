"""A loss in the user's own folder, as docs/extending.md shows it."""

import pytest
from manual import example

from dtp.trainer.setting import SettingsError
from workflow.planning.experiment import Experiment
from workflow.settings import checked

RUNS, BOARD = "results/tuned/tables/runs.csv", "results/tuned/tables/leaderboard.csv"
PAIRWISE = example("extending.md", "class Pairwise")
OWN = {"methods": "study/pairwise.py:Pairwise"}
TINY = {"smoke": True, "datasets": "3a4_sample", "epochs": 2, "seeds": 2}


@pytest.fixture
def file(project):
    (project.folder / "study").mkdir()
    (path := project.folder / "study/pairwise.py").write_text(PAIRWISE)
    return path


def test_it_is_searched_and_trained_and_its_edits_count(project, file):
    config = {**TINY, **OWN, "trials": 6, "grid": {"penalty": [0.01]}}
    assert project.run(RUNS, **config) == ["3a4_sample Pairwise 1", "3a4_sample Pairwise 2"]
    assert [row["status"] for row in project.table(RUNS)] == ["ok", "ok"]
    (search,) = project.records(kind="search").values()
    assert search["settings"]["grid"] == {"penalty": [0.01], "margin": [0.1, 1.0, 10.0]}
    assert len({trial["settings"]["margin"] for trial in search["trials"]}) > 1

    file.write_text(f"{PAIRWISE}# A comment.")
    assert project.due(RUNS, **config) == []
    file.write_text(PAIRWISE.replace(".square()", ""))
    assert len(project.due(RUNS, **config)) == 2
    project.touch(RUNS, **config)
    assert project.due(RUNS, **config) == []


def test_its_settings_reach_its_constructor(project, file):
    project.run(RUNS, **TINY, **OWN, trials=0, margin=100)
    assert len(project.records()) == 2
    for run in project.records().values():
        assert run["settings"]["margin"] == 100 and run["history"][0]["loss"] > 100
    assert "margin" not in Experiment("tuned", checked({**OWN, "margin": 2})).grid(
        "bank", "Pairwise"
    )


def test_beside_published_records_only_it_is_searched_and_trained(project, file):
    inputs, _ = project.plan(BOARD, published=True, **OWN)
    jobs = [job.key for group in inputs.orders.groups.values() for job in group]
    assert [(key.kind, key.method) for key in jobs] == [
        *[("dataset", ""), ("search", "Pairwise")],
        *[("run", "Pairwise")] * 10,
    ]
    assert len({key.method for key in inputs.plan("tuned").sources("leaderboard").published}) == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Pairwise", "class Other", "defines no class Pairwise"),
        ("margin=1.0", "margin", "give margin a plain default"),
        ("margin=1.0", "margin=torch.pi", "give margin a plain default"),
        ("margin=1.0", "margin=1.0, *, scale=None", "give scale a plain default"),
        ("margin=1.0", "margin=1.0, momentum=0.9", "momentum is a setting of the workflow"),
        ("[0.1, 1.0, 10.0]", "torch.ones(2)", "write grid out"),
        ("[0.1, 1.0, 10.0]", "['wide']", "margin must be a number"),
        ('{"margin"', '{"margn"', "Did you mean 'margin'"),
        ("def value", "def def", "not valid Python"),
    ],
)
def test_a_mistake_in_its_file_is_named(file, old, new, message):
    file.write_text(PAIRWISE.replace(old, new))
    with pytest.raises(SettingsError, match=message):
        checked(OWN)


def test_its_name_is_its_own_and_it_must_be_a_loss(project, file):
    file.with_name("other.py").write_text(PAIRWISE)
    with pytest.raises(SettingsError, match="another method Pairwise"):
        checked({"methods": "study/pairwise.py:Pairwise,study/other.py:Pairwise"})
    file.write_text(PAIRWISE.replace("(Loss)", ""))
    project.run(RUNS, **TINY, **OWN, trials=0)
    assert "must derive from dtp.base_loss.Loss" in project.table(RUNS)[0]["missing"]
