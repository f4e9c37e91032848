"""A command does all the work that is due, and no other."""

import os
import shutil
from pathlib import Path

import pytest
from checkouts import BRIGHTNESS, COUNTING, orders_of

from data import DATASETS, Dataset
from workflow.methods import METHODS, Method
from workflow.planning.jobs import Jobs

RUNS, ROC = "results/smoke/tables/runs.csv", "results/smoke/figures/roc_fashion_mnist.csv"
TIMING, SEARCH = "results/smoke/tables/timing.csv", "results/smoke/tables/search.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "bright"}
TINY = {"datasets": "3a4_sample", "methods": "baseline", "seeds": 1, "epochs": 1, "device": "cpu"}


def test_only_what_is_due_runs_and_no_table_goes_stale(project):
    def run(**config):
        return project.run(RUNS, **SMALL, **config)

    assert run(seeds=1) == ["fashion_mnist bright 1"]
    assert not project.plan(RUNS, **SMALL, seeds=1)[1]
    first = project.table(RUNS)
    assert run(seeds=2) == ["fashion_mnist bright 2"]

    shutil.rmtree(".snakemake")
    assert run(seeds=1, noise=0) == ["fashion_mnist bright 1"]
    assert project.table(RUNS)[0]["auc"] != first[0]["auc"]
    assert run(seeds=1) == [] and project.table(RUNS) == first

    shutil.rmtree(f"results/{first[0]['record']}")
    shutil.rmtree("resources")
    assert run(seeds=1) == ["fashion_mnist bright 1"] and project.table(RUNS) == first

    project.edit("code/bright.py", "return inputs", "return -inputs")
    assert run(seeds=1) == ["fashion_mnist bright 1"]
    assert float(project.table(RUNS)[0]["auc"]) < 0.5 < float(first[0]["auc"])


def test_a_copy_of_the_records_is_drawn_without_the_data(project, tmp_path, monkeypatch):
    (tmp_path / "data/3a4_sample").mkdir(parents=True)
    monkeypatch.setenv("DTP_DATA", str(tmp_path / "data"))
    config = {**TINY, "trials": 2, "timed": True}
    project.run(RUNS, TIMING, SEARCH, **config)
    shutil.copytree("results/records", "copy/records")
    shutil.rmtree("resources")

    monkeypatch.setenv("DTP_DATA", "")
    copies = [path.replace("results", "copy") for path in (RUNS, TIMING, SEARCH)]
    elsewhere = {"results": "copy", "resources": "nowhere", "device": "auto", "partial": True}
    assert project.run(*copies, **config | elsewhere) == []
    for original, copy in zip((RUNS, TIMING, SEARCH), copies, strict=True):
        assert project.table(copy) == project.table(original) != []
    assert project.table(copies[0])[0]["status"] == "ok" and not Path("nowhere").exists()


def test_the_records_of_an_own_table_are_drawn_without_its_file(project):
    rows = "".join(f"{row * 37 % 200 / 7},{int(row % 4 == 0)}\n" for row in range(200))
    (project.folder / "mine.csv").write_text("x,y\n" + rows)
    config = {"methods": "bright", "seeds": 1}
    project.run(RUNS, **config, own_datasets={"mine": {"path": "mine.csv", "label": "y"}})
    before = project.table(RUNS)
    shutil.rmtree("results/smoke")
    project.run(
        RUNS, **config, own_datasets={"mine": {"path": "gone.csv", "label": "y"}}, partial=True
    )
    assert project.table(RUNS) == before and before[0]["status"] == "ok"


def test_editing_a_figure_redraws_it_and_trains_nothing(project):
    project.run(ROC, RUNS, **SMALL, seeds=1)
    project.edit_ours("figures/plots/roc.py")
    inputs, stale = project.plan(ROC, RUNS, **SMALL, seeds=1)
    assert [name for _, name in stale] == ["roc_fashion_mnist"] and not inputs.orders.groups


def test_a_stale_output_that_is_dated_in_the_future_is_refused(project, capsys):
    project.run(RUNS, **SMALL, seeds=1)
    os.utime(RUNS, (2**33, 2**33))
    with pytest.raises(SystemExit):
        project.plan(RUNS, **SMALL, seeds=2)
    assert "dated in the future" in capsys.readouterr().err


def test_the_cheapest_dataset_and_the_first_seed_come_first(project):
    project.add_method("second")
    config = {"datasets": "fashion_mnist,3a4_sample", "methods": "bright,second", "seeds": 2}
    config["stack"] = 1
    orders = sorted(orders_of(project.plan(RUNS, **config)[0]), key=lambda o: -o["priority"])
    keys = [order["jobs"][0]["key"] for order in orders]
    assert [(dataset, seed) for _, dataset, _, seed, _ in keys] == [
        (dataset, seed) for dataset in ("3a4_sample", "fashion_mnist") for seed in (0, 1, 1, 2, 2)
    ]


@pytest.mark.parametrize("stack", [1, 3])
def test_an_interrupted_forcing_is_finished_by_the_plain_command(project, stack):
    project.add_method("counts", COUNTING)
    config = {**SMALL, "methods": "counts", "seeds": 3, "stack": stack}
    project.run(RUNS, **config)
    before = project.records()
    (project.folder / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        project.run(RUNS, force=["train"], **config)
    assert project.records() == before  # each stays until its successor is whole
    project.run(RUNS, partial=True, **config)
    assert "ok" not in {row.get("status") for row in project.table(RUNS)}
    assert len(project.run(RUNS, **config)) == 3 and project.starts() == 3 + 1 + 3
    assert project.due(RUNS, **config) == []


def test_forcing_outlasts_a_failure_and_a_dataset_that_has_to_be_prepared_first(project):
    project.add_method("counts", COUNTING)
    config = {**SMALL, "methods": "counts", "seeds": 2, "stack": 1}
    project.run(RUNS, **config)
    project.edit_ours("data/fashion_mnist.py")
    (project.folder / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        project.run(RUNS, force=["train"], **config)
    (project.folder / "fail").write_text("xxxxx")
    assert len(project.run(RUNS, **config)) == len(project.run(RUNS, **config)) == 2
    assert project.starts() == 7 and project.due(RUNS, **config) == []


def written_at(project, kind):
    return {(folder / "run.json").stat().st_mtime_ns for folder in project.records(kind=kind)}


def test_a_forced_search_repeats_its_trials(project):
    project.run(RUNS, **TINY, trials=2)
    trials, runs = written_at(project, "trial"), written_at(project, "run")
    project.run(RUNS, force=["search"], **TINY, trials=2)
    assert len(written_at(project, "trial") - trials) == 2 and written_at(project, "run") == runs


def test_the_methods_of_a_table_are_timed_together_or_not_at_all(project):
    config = {**TINY, "methods": "baseline,deeptoppush", "timed": True}
    project.run(TIMING, **config)
    before = written_at(project, "timing")
    project.run(TIMING, **config | {"device": "auto"})  # the machine is the same
    assert written_at(project, "timing") == before
    shutil.rmtree(next(iter(project.records(kind="timing"))))
    project.run(TIMING, **config)
    assert len(written_at(project, "timing") - before) == 2
    assert not project.plan(TIMING, **config)[1]


def test_a_record_that_is_made_anew_is_drawn_anew_by_every_table_and_preset(project):
    project.add_method("lucky", BRIGHTNESS.replace('settings["seed"]', ""))
    config = {**SMALL, "methods": "lucky", "seeds": 1, "smoke": True}
    other = RUNS.replace("smoke", "quick")
    assert len(project.run(RUNS, other, **config)) == 1
    before, (record,) = project.table(other), project.records()
    shutil.rmtree(record)
    project.run(RUNS.replace("runs", "tpr_at_fpr"), **config)
    assert project.run(RUNS, other, **config) == []
    assert project.table(other)[0]["auc"] == project.table(RUNS)[0]["auc"] != before[0]["auc"]


def names_of_runs(project, **config):
    project.forget_code()
    jobs = Jobs("quick", {"seeds": 1, **config})
    keys = jobs.keys("run", ["fashion_mnist", "cifar100", "ember"])
    return {(k.dataset, k.method): (jobs[k].name, jobs[k].needs["dataset"].code) for k in keys}


@pytest.mark.parametrize(
    ("path", "old", "new", "retrained"),
    [
        ("dtp/trainer/loop.py", '"""The training', '# A comment.\n"""Another', "none"),
        ("dtp/trainer/loop.py", "import math", "import math, os", "all"),
        ("dtp/labels.py", "both classes are needed,", "two classes are needed,", "none"),
        ("dtp/labels.py", "def as_array(values: Any)", "def as_array(values: object)", "none"),
        ("dtp/records/files.py", "import os", "import os, re", "none"),
        ("dtp/trainer/recipe.py", "How a network is trained", "How to train", "none"),
        ("workflow/measure/arrays.py", "\nfrom ", "\nimport os\nfrom ", "arrays"),
        ("dtp/trainer/fused/block.h", "#define ", "/* A comment. */\n#define ", "none"),
        ("dtp/trainer/fused/block.h", "#define ", "#define EDITED\n#define ", "all"),
        ("dtp/hmil/model.py", "import torch", "import os, torch", "ember"),
        ("dtp/losses/delayed.py", "\nfrom ", "\nimport os\nfrom ", "deeptoppush"),
        ("baselines/ap_perf_program.py", "import highspy", "import highspy, os", "ap_perf"),
        ("baselines/tfco.py", "\nfrom ", "\nimport re\nfrom ", "tfco"),
        ("data/cifar100.py", "import hashlib", "import hashlib, os", "cifar100"),
        ("figures/render/style.py", "\nfrom ", "\nimport os\nfrom ", "none"),
        ("workflow/methods/__init__.py", '"BaseLine"', '"Cross-entropy"', "none"),
    ],
)
def test_an_edit_retrains_exactly_the_runs_that_use_it(project, path, old, new, retrained):
    before = names_of_runs(project)
    project.edit_ours(path, old, new)
    after = names_of_runs(project)
    expected = {
        "all": set(before),
        "none": set(),
        "arrays": {run for run in before if "ember" not in run},
    }.get(retrained, {run for run in before if retrained in run})
    assert {run for run in before if after[run] != before[run]} == expected


def test_the_lists_change_only_the_runs_whose_settings_they_change(project, monkeypatch):
    before = names_of_runs(project)
    monkeypatch.setitem(METHODS, "new", Method("", "baselines.sopa"))
    monkeypatch.setitem(DATASETS, "new", Dataset("New", "data.svhn", 1, 1))
    monkeypatch.setitem(METHODS["tfco"].settings, "dual_scale", 10.0)
    after = names_of_runs(project)
    assert {
        method for dataset, method in before if after[dataset, method] != before[dataset, method]
    } == {"tfco"}


@pytest.mark.parametrize(
    ("path", "retrains"),
    [
        *[(path, True) for path in ("net.py", "blocks.py", "deep.py")],
        *[(f"parts/{name}.py", True) for name in ("__init__", "head", "sibling")],
        ("unused.py", False),
    ],
)
def test_a_users_network_is_hashed_with_all_that_it_imports_from_its_folder(
    project, path, retrains
):
    files = {
        "net.py": "import blocks, parts.head, torch\ndef net(shape): ...\n",
        "blocks.py": "def block():\n    from deep import WIDTH\n",
        "parts/head.py": "from . import sibling\n",
        **dict.fromkeys(["deep.py", "parts/__init__.py", "parts/sibling.py", "unused.py"], ""),
    }
    (project.folder / "mine/parts").mkdir(parents=True)
    for name, source in files.items():
        (project.folder / "mine" / name).write_text(source)
    before = names_of_runs(project, network="mine/net.py:net")
    for edit, changes in ("# A comment.", False), ("WIDTH = 2", retrains):
        (project.folder / "mine" / path).write_text(files[path] + edit)
        assert (names_of_runs(project, network="mine/net.py:net") != before) == changes
