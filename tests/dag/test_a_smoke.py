"""The README's smoke command. It is the longest test, so its name makes it start first."""

from importlib.util import find_spec

import pytest
import toys
from checkouts import Checkout

from dtp import metrics
from dtp.records.records import read_facts, read_scores
from workflow.planning.experiment import Experiment

pytestmark = pytest.mark.slow

DATASETS = Experiment("smoke", {}).selected
TABLES = ["runs", "tpr_at_fpr", "timing", "datasets", "claims", "leaderboard"]
FIGURES = [
    *("quantile_bias", "accuracy_vs_top", "threshold_tracking", "molecules"),
    *("bias_by_batch", "timing_by_batch", "threshold_by_rate", "leads", "leaderboard_chart"),
    *(f"top_negatives_{dataset}" for dataset in ("fashion_mnist", "cifar100", "svhn")),
    *(f"{kind}_{dataset}" for kind in ("roc", "learning") for dataset in DATASETS),
]


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("smoke"))
    checkout.snakemake(preset="smoke")
    return checkout


def test_it_makes_every_output_and_each_says_that_it_is_no_result(smoke):
    root = smoke.folder / "results/smoke"
    for folder, names, suffixes in (
        ("tables", TABLES, "csv md tex"),
        ("figures", FIGURES, "pdf png csv"),
    ):
        expected = {f"{name}.{suffix}" for name in names for suffix in suffixes.split()}
        assert {path.name for path in (root / folder).iterdir()} == expected
    for path in root / "report.html", *root.glob("tables/*.md"), *root.glob("tables/*.tex"):
        assert "not a result" in path.read_text(), path


def test_five_methods_learn_and_the_table_agrees_with_the_records(smoke):
    rows = smoke.table("results/smoke/tables/runs.csv")
    assert {row["dataset"] for row in rows} == set(DATASETS)
    rows = [row for row in rows if row["dataset"] == "fashion_mnist"]
    methods = [m for m in toys.FIVE_METHODS if m != "tfco" or find_spec("tensorflow")]
    assert [(r["method"], r["seed"]) for r in rows] == [(m, s) for m in methods for s in "12"]
    for row in rows:
        record = smoke.folder / "results" / row["record"]
        labels, scores = (read_scores(record)[name] for name in ("labels", "scores"))
        assert metrics.auc(labels, scores) > 0.8
        assert float(row["tpr_at_0.01"]) == pytest.approx(metrics.tpr_at_fpr(labels, scores, 0.01))
        assert (record / "weights.safetensors").exists()
        assert ("train_fpr" in read_facts(record)["summary"]) == (row["method"] == "tfco")


def test_the_probes_have_ranks_and_the_top_negatives_have_pictures(smoke):
    probes = smoke.table("results/smoke/figures/threshold_tracking.csv")
    assert {(row["method"], row["trained"]) for row in probes if int(row["rank"])} == {
        (method, trained) for method in ("deeptoppush", "patmat_np") for trained in "01"
    }
    by_rate = smoke.table("results/smoke/figures/threshold_by_rate.csv")
    assert [row["lr"] for row in by_rate] == ["0.0001", "0.01"] * 2
    assert len([*smoke.folder.glob("results/records/*/top_negatives.npz")]) >= 10


def test_a_second_run_does_nothing(smoke):
    assert "Nothing to be done" in smoke.snakemake(preset="smoke")
