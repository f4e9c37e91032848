"""Datasets with several tasks, each of which is one class against the rest."""

from dataclasses import replace

import numpy as np
import pytest
from outputs.invented import rows, text
from scipy import stats

import dtp
from data import cifar100, fashion_mnist, svhn
from dtp.records.runs import POSITIVE_CLASS


def add(lab, method, positive, *caught, dataset="fashion_mnist", **more):
    """A run for each percentage, which is its tpr up to 1%. Each class has other test rows."""
    negatives = 200 + 100 * (positive or 0)
    labels = np.roll(np.repeat([1, 0], [100, negatives]), 7 * (positive or 0))
    more |= {"positive": positive, "timings": {"seconds_per_epoch": 1}}
    for seed, count in enumerate(caught, start=1):
        scores = np.empty(len(labels))
        scores[labels == 1] = np.repeat([2, 0.9], [count, 100 - count])
        scores[labels == 0] = np.linspace(0, 1, negatives)
        history = [{"epoch": 1, "loss": 1, "tpr_at_top": count / 100, "tpr_at_0.01": count / 100}]
        arrays = {"scores": scores, "labels": labels}
        lab.add("run", method, dataset, seed, arrays, history=history, **more)


@pytest.fixture
def tasks(lab):
    """By task, BaseLine's means are 20, 50 and 80, and DeepTopPush's 25, 56 and 87."""
    for positive, caught in {0: (10, 20, 30), 2: (50, 50), 6: (79, 81)}.items():
        add(lab, "baseline", positive, *caught)
    for positive, caught in {0: (12, 27, 36), 2: (55, 57), 6: (87, 87)}.items():
        add(lab, "deeptoppush", positive, *caught)
    return lab


def numbers(row, *keys):
    return pytest.approx([100 * float(row[key]) for key in keys])


def board(lab):
    return {(row["dataset"], row["method"]): row for row in rows(lab.make("leaderboard"))}


def test_the_papers_classes_are_the_datasets_usual_ones():
    usual = fashion_mnist.T_SHIRT, cifar100.AQUARIUM_FISH, svhn.POSITIVE_DIGIT
    assert dict(zip(("fashion_mnist", "cifar100", "svhn"), usual, strict=True)) == POSITIVE_CLASS


def test_each_run_has_its_class_and_its_own_caveat(lab):
    add(lab, "baseline", 6, 30)
    add(lab, "baseline", None, 10)
    found = [(row["positive"], row["caveat"]) for row in rows(lab.make("runs"))]
    assert found == [("0", ""), ("6", "not the paper's data: another positive class (6)")]
    assert "| BaseLine | 6 | 1 | ok | 30.0 |" in text(lab.make("runs"))
    runs = dtp.load_runs(lab.root)
    assert runs.positive.tolist() == [0, 6] and runs.tpr_at_top[1] == 0.3


def test_an_older_record_has_its_class_only_in_its_caveat(lab):
    lab.add("run", "baseline", caveat="another positive class (6)", status="diverged")
    assert dtp.load_runs(lab.root).positive.tolist() == [6]


def test_the_leaderboard_has_intervals_and_a_paired_test_over_the_tasks(tasks):
    add(tasks, "tfco", 2, 99)
    found = board(tasks)
    ours, lacking = found["fashion_mnist", "deeptoppush"], found["fashion_mnist", "tfco"]
    paired = stats.ttest_rel([25, 56, 87], [20, 50, 80])
    assert numbers(ours, "pauc_0.01_mean", "lead") == [56, 6]
    assert numbers(ours, "lead_low", "lead_high") == list(paired.confidence_interval())
    assert float(ours["lead_p_value"]) == pytest.approx(2 * paired.pvalue)  # Holm's, of two
    assert float(ours["beats_baseline"]) == pytest.approx((6 / 9 + 1 + 1) / 3)
    assert (
        numbers(lacking, "lead") == [49] and lacking["overall_mean"] == lacking["mean_rank"] == ""
    )
    reach = stats.sem([25, 56, 87]) * stats.t.ppf(0.975, 2)
    said = text(tasks.make("leaderboard"))
    assert f"| DeepTopPush | **↑ 56.0 ± {reach:.1f}** |" in said
    assert "| TFCO | 99.0 (1 task) | – |" in said and "others: TFCO has 1 of 3." in said


def test_each_dataset_weighs_the_same_overall(tasks):
    add(tasks, "baseline", None, 10, 20, dataset="payments")
    add(tasks, "deeptoppush", None, 11, 23, dataset="payments")
    add(tasks, "tfco", None, 90, 90, dataset="payments")
    add(tasks, "baseline", None, 99, 99, dataset="alone")  # which compares no methods
    found = board(tasks)
    ours = found["payments", "deeptoppush"]
    assert numbers(ours, "overall_mean", "overall_lead") == [(56 + 17) / 2, (6 + 2) / 2]
    variances = np.array([stats.sem([5, 6, 7]), stats.sem([1, 3])]) ** 2
    freedom = variances.sum() ** 2 / (variances**2 / [2, 1]).sum()
    p_value = 2 * stats.t.sf(8 / variances.sum() ** 0.5, freedom)
    assert float(ours["overall_lead_p_value"]) == pytest.approx(p_value)
    assert found["payments", "tfco"]["overall_mean"] == ""
    source = text(tasks.make("leaderboard"), "tex")
    parts = r"\begin{table}", r"\begin{tabular}", r"\caption", r"\label{tab:leaderboard}"
    assert [source.count(part) for part in parts] == [1, 1, 1, 1]


def test_means_curves_and_ensembles_go_over_the_seeds_and_then_the_tasks(tasks):
    stem = tasks.make("tpr_at_fpr")
    row = rows(stem)[0]
    assert numbers(row, "tpr_at_top_mean", "tpr_at_top_std") == [50, 30]
    assert numbers(row, "ensemble_tpr_at_top") == [(30 + 50 + 81) / 3]
    assert row["paper_tpr_at_top_mean"] == row["settings"] == ""
    assert row["caveat"] == "not the paper's data: several classes"
    assert "| BaseLine | 2 to 3 on each of 3 tasks |" in text(stem)
    roc = {row["fpr"]: row for row in rows(tasks.make("roc")) if row["method"] == "baseline"}
    assert numbers(roc["0.01"], "tpr_mean", "tpr_std") == [50, 30]
    assert numbers(roc["0.11"], "tpr_mean") == [100]  # by the FPR, and not by the false positives
    assert numbers(rows(tasks.make("learning"))[0], "mean", "std") == [50, 30]


@pytest.mark.parametrize("name", ["claims", "leads", "top_negatives"])
def test_what_cannot_join_tasks_is_made_from_the_papers(lab, name):
    for method, lead in ("baseline", 0), ("deeptoppush", 9):
        add(lab, method, 1, 20 + lead, 30 + lead, dataset="cifar100")
    alone = rows(lab.make(name, "cifar100"))
    for method, lead in ("baseline", 40), ("deeptoppush", 0):
        add(lab, method, 0, 20 + lead, 30 + lead, dataset="cifar100")
    assert rows(lab.make(name, "cifar100")) == alone


def test_other_classes_get_no_verdict(tasks):
    assert "Of the 3 tasks of FashionMNIST, this uses only class 0" in text(tasks.make("claims"))
    tasks.entries = [entry for entry in tasks.entries if entry.positive]
    claim = rows(tasks.make("claims"))[0]
    assert (claim["ours"], claim["paper"], claim["verdict"]) == ("0.06", "", "no verdict")


def test_runs_are_set_beside_the_published_ones_of_their_own_task(tasks):
    usual = [replace(e, positive=None, published=True) for e in tasks.entries if e.positive == 0]
    page = text(tasks.make("report", reference=usual), "html")
    assert page.count("20.0 ± 10.0 (3 seeds)") == 4 and "The paper has 10 seeds a method" in page
    tasks.entries = [entry for entry in tasks.entries if entry.positive]
    assert "Your run beside" not in text(tasks.make("report", reference=usual), "html")


def test_a_failed_run_is_named_by_its_class(tasks):
    tasks.add("run", "baseline", seed=3, positive=2, status="diverged")
    assert "BaseLine (class 2, seed 3) on FashionMNIST: diverged" in text(tasks.make("runs"))
