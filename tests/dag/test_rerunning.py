"""A command does all the work that is due, and no other."""

import json
import shutil

import pytest
from checkouts import Checkout, runs_in

RUNS, ROC = "results/smoke/tables/runs.csv", "results/smoke/figures/roc_fashion_mnist.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "bright"}

RECEIPTS = """
import json
from workflow.planning.jobs import Jobs
jobs = Jobs("quick", {"seeds": 1})
keys = jobs.keys("run", ["fashion_mnist", "cifar100", "ember"])
print(json.dumps({f"{key.dataset} {key.method}": jobs[key].receipt for key in keys}))
"""


def test_only_what_is_due_runs_and_no_table_goes_stale(checkout):
    def run(target=RUNS, **config):
        return runs_in(checkout.snakemake(target, **{**SMALL, **config}))

    assert run(seeds=1) == ["fashion_mnist bright 1"]
    assert not (checkout.folder / "results/smoke/figures").exists()
    first = checkout.table(RUNS)
    assert run(seeds=2) == ["fashion_mnist bright 2"]

    shutil.rmtree(checkout.folder / ".snakemake")
    assert run(seeds=1, noise=0) == ["fashion_mnist bright 1"]
    assert checkout.table(RUNS)[0]["auc"] != first[0]["auc"]
    assert run(seeds=1) == [] and checkout.table(RUNS) == first

    shutil.rmtree(checkout.folder / "results" / first[0]["record"])
    shutil.rmtree(checkout.folder / "resources")
    assert run(seeds=1) == ["fashion_mnist bright 1"] and checkout.table(RUNS) == first

    checkout.edit("baselines/bright.py", "return inputs", "return -inputs")
    assert run(seeds=1) == ["fashion_mnist bright 1"]
    assert float(checkout.table(RUNS)[0]["auc"]) < 0.5 < float(first[0]["auc"])


def test_editing_a_figure_redraws_it_and_trains_nothing(checkout):
    checkout.snakemake(ROC, **SMALL, seeds=1)
    checkout.edit("figures/plots/roc.py", "\ndef make(", "\nprint('edited')\n\n\ndef make(")
    said = checkout.snakemake(ROC, **SMALL, seeds=1)
    assert "edited" in said and runs_in(said) == []


def test_the_cheapest_dataset_and_the_first_seed_come_first(checkout):
    checkout.add_method("second")
    config = {"datasets": "fashion_mnist,3a4_sample", "methods": "bright,second", "seeds": 2}
    order = [run.split() for run in runs_in(checkout.snakemake(RUNS, "--cores", "1", **config))]
    assert [(dataset, seed) for dataset, _, seed in order] == [
        (dataset, seed) for dataset in ("3a4_sample", "fashion_mnist") for seed in "1122"
    ]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("shared"))
    return checkout, json.loads(checkout.python("-c", RECEIPTS))


@pytest.mark.parametrize(
    ("path", "old", "new", "retrained"),
    [
        (
            "dtp/trainer/loop.py",
            '"""The training loop',
            '# A comment.\n"""Another docstring',
            "none",
        ),
        ("dtp/trainer/loop.py", "import math", "import math, os", "all"),
        ("dtp/labels.py", "both classes are needed,", "two classes are needed,", "none"),
        ("dtp/labels.py", "def as_array(values: Any)", "def as_array(values: object)", "none"),
        ("dtp/records/files.py", "; restore it or", "; restore it, or", "none"),
        ("dtp/trainer/recipe.py", "The learning rate.", "The step's length.", "none"),
        ("dtp/trainer/networks.py", "import torch", "import os, torch", "torch on arrays"),
        ("dtp/trainer/fused/block.h", "What both passes share", "Another comment", "none"),
        ("dtp/trainer/fused/block.h", "GCC unroll 16", "GCC unroll 8", "arrays"),
        ("dtp/hmil/model.py", "import torch", "import os, torch", "ember"),
        ("dtp/losses/delayed.py", "import copy", "import copy, os", "deeptoppush"),
        ("baselines/ap_perf_program.py", "import highspy", "import highspy, os", "ap_perf"),
        ("baselines/tf_network.py", "import numpy as np", "import os, numpy as np", "tfco"),
        ("data/cifar100.py", "import hashlib", "import hashlib, os", "cifar100"),
        ("figures/render/style.py", "\nfrom ", "\nimport os\nfrom ", "none"),
        ("workflow/methods/__init__.py", '"BaseLine"', '"Cross-entropy"', "none"),
        ("workflow/methods/__init__.py", '"dual_scale": 100.0', '"dual_scale": 10.0', "tfco"),
        ("workflow/methods/__init__.py", "\n}", '"new": Method("", "baselines.baseline")}', "none"),
        ("data/__init__.py", "\n}", '"new": Dataset("New", "data.svhn", 1, 1)}', "none"),
    ],
)
def test_an_edit_retrains_exactly_the_runs_that_use_it(shared, path, old, new, retrained):
    checkout, before = shared
    original = (checkout.folder / path).read_text()
    checkout.edit(path, old, new)
    try:
        after = json.loads(checkout.python("-B", "-c", RECEIPTS))
    finally:
        (checkout.folder / path).write_text(original)
    expected = {
        "all": set(before),
        "none": set(),
        "arrays": {run for run in before if "ember" not in run.split()},
        "torch on arrays": {run for run in before if not {"tfco", "ember"} & set(run.split())},
    }.get(retrained, {run for run in before if retrained in run.split()})
    assert {run for run in before if after[run] != before[run]} == expected
