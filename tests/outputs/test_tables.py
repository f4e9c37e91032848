import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from outputs.invented import HARDWARE, QUICK, rows, text

import dtp

NEGATIVES = np.arange(1000.0)


def catching(top, one_percent):
    """A hundred positives, of which so many lie above 1 and above 10 of the NEGATIVES."""
    return np.repeat([998.5, 989.5, 989], [top, one_percent - top, 100 - one_percent])


def add(lab, method, *caught, **more):
    for seed, counts in enumerate(caught, start=1):
        lab.run(method, catching(*counts), NEGATIVES, seed=seed, **more)


def test_runs_gives_each_run_its_metrics_and_record(lab, tmp_path_factory):
    add(lab, "deeptoppush", (30, 70))
    lab.run("pretrained", catching(5, 6), NEGATIVES, timings=None, history=[])
    lab.absent("run", "tfco", status="skipped", reason="no TensorFlow")
    stem = lab.make("runs")
    first, second = rows(stem)
    assert (first["tpr_at_top"], first["tpr_at_0.01"], first["seconds_per_epoch"]) == (
        "0.3",
        "0.7",
        "2",
    )
    assert second["seconds_per_epoch"] == ""
    assert first["record"] == "records/0000000000000000"
    assert first["missing"] == "TFCO on FashionMNIST: skipped. no TensorFlow."
    elsewhere = lab.make("runs", root=tmp_path_factory.mktemp("other"))
    assert rows(elsewhere)[0]["record"] == str(lab.entries[0].record)


def test_tpr_table_has_mean_deviation_seeds_best_and_the_papers_value(lab):
    add(lab, "baseline", (2, 80), (4, 80), differences=QUICK)
    add(lab, "deeptoppush", (20, 70), (30, 72), (40, 74), differences=QUICK)
    stem = lab.make("tpr_at_fpr")
    assert "| BaseLine | 2 | 3.0 ± 1.4 | 5.1 ± 1.4 | **80.0 ± 0.0** | 63.1 ± 1.4 |" in text(stem)
    assert "| DeepTopPush | 3 | **30.0 ± 10.0** | 27.3 ± 5.9 | 72.0 ± 2.0 | 75.4 ± 1.2 |" in text(
        stem
    )
    assert f"Differs from the paper's protocol: {'; '.join(QUICK)}." in text(stem)
    row = rows(stem)[1]
    assert (row["tpr_at_top_mean"], row["tpr_at_top_std"]) == ("0.3", "0.1")
    assert row["paper_tpr_at_0.01_mean"] == "0.7537"


@pytest.mark.parametrize(
    ("record", "results"),
    [({}, {"smoke": True}), ({"caveat": "another backbone"}, {}), ({"dataset": "3a4_sample"}, {})],
)
def test_the_papers_values_never_stand_beside_other_data(lab, record, results):
    for method in "baseline", "deeptoppush":
        add(lab, method, (20, 70), (30, 72), **record)
        lab.timing(method, 0.02, 0.01, **record)
    counts = {split: {"rows": 10, "positives": 1} for split in ("train", "test")}
    lab.add("dataset", counts=counts, features="3", licence="MIT", **record)
    for name in "tpr_at_fpr", "timing", "datasets":
        stem = lab.make(name, **results)
        assert not any(v for row in rows(stem) for k, v in row.items() if k.startswith("paper"))
        assert "| Paper |" not in text(stem)
        assert "in the paper |" not in text(stem)


def test_no_tpr_at_an_fpr_that_the_test_set_cannot_measure(lab):
    lab.run("patmat_np_1e-3", [500.5, 998.5], NEGATIVES[:999], dataset="sandbox_reports")
    lab.run("patmat_np_1e-3", [50.5, 98.5], NEGATIVES[:99], dataset="3a4_sample")
    lab.run("patmat_np_1e-3", [500.5, 998.5], NEGATIVES)
    stem = lab.make("tpr_at_fpr")
    found = {r["dataset"]: (r["tpr_at_0.001_mean"], r["tpr_at_0.01_mean"]) for r in rows(stem)}
    assert found == {
        "fashion_mnist": ("0.5", "0.5"),
        "sandbox_reports": ("", "0.5"),
        "3a4_sample": ("", ""),
    }
    assert "too few negatives to measure tpr@0.1% or tpr@1%" in text(stem)
    assert [row["tpr_at_0.01"] for row in rows(lab.make("runs"))] == ["0.5", "", "0.5"]


def test_a_failed_run_means_and_counts_the_same_in_every_output(lab):
    add(lab, "baseline", *[(10, 50)] * 5)
    add(lab, "deeptoppush", (40, 80))
    lab.run("deeptoppush", np.zeros(100), np.zeros(1000), seed=2, status="collapsed")
    lab.run("deeptoppush", np.full(100, np.nan), NEGATIVES, seed=3, status="diverged")
    lab.add("run", "deeptoppush", seed=4, status="diverged")  # without scores
    lab.run("deeptoppush", np.repeat([2000, -1], [10, 90]), NEGATIVES, seed=5)  # at chance
    stems = {
        name: lab.make(name) for name in ("tpr_at_fpr", "leaderboard", "claims", "runs", "roc")
    }
    for name in "tpr_at_fpr", "leaderboard":
        (row,) = (row for row in rows(stems[name]) if row["method"] == "deeptoppush")
        assert (row["tpr_at_0.01_mean"], row["failed"]) == ("0.18", "4")  # (80 + 10) / 5
    claim = rows(stems["claims"])[7]
    assert claim["ours"] == "-0.32" and "with 4 failed runs" in claim["remarks"]
    curve = {row["false_positives"]: row for row in rows(stems["roc"]) if row["seeds"] == "5"}
    assert (curve["10"]["method"], curve["10"]["tpr_mean"]) == ("deeptoppush", "0.18")
    found = [(row["failed"], row["tpr_at_top"]) for row in rows(stems["runs"])[5:]]
    assert found == [("0", "0.4"), ("1", "0"), ("1", ""), ("1", ""), ("1", "0.1")]
    assert dtp.load_runs(lab.root).failed.sum() == 4
    assert "| DeepTopPush | 5 (4 failed) |" in text(stems["tpr_at_fpr"])
    for name, stem in stems.items():
        said = text(stem, "csv" if name == "roc" else "md")
        assert "DeepTopPush (seeds 3, 4) on FashionMNIST: diverged." in said
        assert "DeepTopPush (seed 5) on FashionMNIST: no better than chance." in said
        assert "It counts as what it scored: 0 if it diverged." in said


def test_local_rows_are_marked_only_beside_published_ones(lab):
    add(lab, "baseline", (10, 50), (10, 50))
    add(lab, "deeptoppush", (40, 80))
    assert "local" not in text(lab.make("tpr_at_fpr"))
    lab.entries[0] = replace(lab.entries[0], published=True)
    stem = lab.make("tpr_at_fpr")
    assert "| BaseLine (1 local) |" in text(stem)
    assert "| DeepTopPush (local) |" in text(stem)
    assert [row["source"] for row in rows(stem)] == ["local and published", "local"]


def test_settings_that_differ_between_methods_are_shown(lab):
    shared = "epochs 20 (paper: 200)"
    own = {
        "settings": {"lr": 0.02, "epochs": 20},
        "differences": (shared, "lr 0.02 (paper: 0.0001)"),
    }
    add(lab, "baseline", (10, 50), **own)
    add(lab, "deeptoppush", (40, 80), settings={"lr": 1e-4, "epochs": 20}, differences=(shared,))
    stem = lab.make("tpr_at_fpr", preset="tuned")
    assert [row["settings"] for row in rows(stem)] == ["lr 0.02 (paper: 0.0001)", "lr 0.0001"]
    assert "| lr 0.0001 |" in text(stem)
    assert f"protocol: {shared}." in text(stem)


def test_a_switch_is_shown_as_config_takes_it(lab):
    add(lab, "baseline", (10, 50), settings={"flip": False})
    add(lab, "deeptoppush", (40, 80), settings={"flip": True})
    assert [row["settings"] for row in rows(lab.make("tpr_at_fpr"))] == ["flip false", "flip true"]


def test_beating_the_paper_takes_an_interval_above_its_best_mean(lab):
    add(lab, "baseline", (20, 70), (21, 71), (22, 72))  # above only the paper's own BaseLine
    add(lab, "deeptoppush", (38, 74), (40, 78), (42, 82))  # at 1%, only the mean is above
    add(lab, "patmat_np", (90, 95))
    stem = lab.make("tpr_at_fpr", preset="improved")
    beats = [(r["tpr_at_top_beats_paper"], r["tpr_at_0.01_beats_paper"]) for r in rows(stem)]
    assert beats == [("0", "0"), ("1", "0"), ("0", "0")]
    assert "DeepTopPush beats it (35.0 to 45.0)" in text(stem)  # 40 ± 4.303 * 2 / √3
    assert "beat" not in text(lab.make("tpr_at_fpr", preset="quick"))


def test_an_interval_over_few_seeds_stays_a_share(lab):
    add(lab, "deeptoppush", (10, 60), (50, 90))
    assert "not shown to beat it (0.0 to 100.0)" in text(lab.make("tpr_at_fpr", preset="improved"))


def test_imagenet_sets_the_pretrained_classifier_and_the_control_beside_deeptoppush(lab):
    add(lab, "baseline", (60, 90), dataset="imagenet")
    add(lab, "deeptoppush", (71, 90), dataset="imagenet")
    add(lab, "pretrained", (66, 90), dataset="imagenet", timings=None, history=[])
    table = text(lab.make("tpr_at_fpr"))
    assert "| DeepTopPush | 1 | **71.0** | 70.0 |" in table
    assert "| Pretrained | 1 | 66.0 | 68.0 |" in table
    assert "BaseLine is the control" in table


def test_timing_compares_each_variant_with_the_same_of_baseline_on_the_same_hardware(lab):
    lab.timing("baseline", 0.02, 0.01)
    lab.timing("deeptoppush", 0.022, 0.008)
    lab.timing("ap_perf", 0.3, 0.012, hardware=HARDWARE | {"device": "Some GPU"})
    table = text(lab.make("timing"))
    assert "| DeepTopPush | 22.0 s (1.10×) | 1.10× to 1.10× | 8.00 s (0.800×) |" in table
    assert "(0.800×) | 4.8 s (1.09×) | Some CPU, 1 thread |" in table
    assert "| AP-Perf | 300 s | – | 12.0 s | 95.3 s (21.7×) | Some GPU |" in table


@pytest.mark.parametrize("package", ["torch", "tensorflow-cpu"])
def test_timing_says_that_tfcos_network_is_torchs_only_where_it_is(lab, package):
    lab.timing("tfco", 0.02, 0.01, packages={package: "2.0"})
    assert ("network is torch's" in text(lab.make("timing"))) == (package == "torch")


def test_datasets_and_search(lab):
    lab.everything(seeds=0)
    table = text(lab.make("datasets"))
    assert "| FashionMNIST | 28 x 28 x 1 | 60,000 | 10.00% | 800 | 25.00% | MIT |" in table
    assert "| FashionMNIST, in the paper |  | 60,000 | 10.00% | 10,000 | 10.00% |" in table
    stem = lab.make("search")
    assert "| BaseLine | 3 | lr 0.01 | 62.5 | none |" in text(stem)
    assert "| lr 0.1 | diverged |" in text(stem)
    assert [row["winner"] for row in rows(stem)] == ["0", "1", "0"]


def test_tables_load_no_heavy_library():
    code = (
        "import sys, importlib, figures\n"
        "for output in figures.OUTPUTS.values():\n"
        "    if output.folder != 'figures': importlib.import_module(output.module)\n"
        "print(*{'matplotlib', 'scipy.stats', 'torch', 'tensorflow'} & set(sys.modules))"
    )
    path = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, env=path)
    assert done.stdout.strip() == b""


def test_the_metrics_beyond_the_paper(lab):
    lab.run("deeptoppush", np.repeat([2000, 994.5, -1], [20, 40, 40]), np.arange(-1000.0, 1000))
    lab.run("deeptoppush", np.repeat([-1, 2000], [20, 80]), np.arange(-1000.0, 1000), seed=2)
    first = rows(lab.make("runs", fprs=(0.6,)))[0]
    # Of the first 20 false positives, 5 come before 40% of the positives.
    assert (first["tpr_at_0.001"], first["pauc_0.01"], first["tpr_at_0.6"]) == ("0.2", "0.5", "1")
    stem = lab.make("tpr_at_fpr", fprs=(0.6,))
    assert "### FashionMNIST: beyond the paper" in text(stem)
    assert "| Method | tpr@0.1% | tpr@60% | Partial AUC | Ensemble: tpr at the top |" in text(stem)
    assert "| DeepTopPush | 50.0 ± 42.4 | 100.0 ± 0.0 | 65.0 ± 21.2 | 100.0 | 100.0 |" in text(stem)


def test_records_on_other_data_never_share_a_comparison(lab):
    add(lab, "deeptoppush", (40, 80), (42, 82), data_hash="feedface00")
    add(lab, "baseline", (10, 50), (12, 52), published=True)
    lab.timing("deeptoppush", 1, 1, data_hash="feedface00")
    lab.timing("baseline", 1, 1, published=True)
    lab.tracking("deeptoppush", 0.6, (10, 60), data_hash="feedface00")
    lab.tracking("patmat_np", 0.02, (70, 100), published=True)
    stem = lab.make("tpr_at_fpr")
    found = [(row["dataset"], row["method"], row["paper_tpr_at_top_mean"]) for row in rows(stem)]
    assert found == [
        ("fashion_mnist", "baseline", "0.0506"),
        ("fashion_mnist@feedface", "deeptoppush", ""),
    ]
    assert "### FashionMNIST (other data or network, feedface)" in text(stem)
    assert {row["verdict"] for row in rows(lab.make("claims"))} == {"not run"}
    assert [row["ratio_to_baseline"] for row in rows(lab.make("timing"))] == ["1", ""]
    curve = rows(lab.make("roc"))
    assert {point["method"] for point in curve} == {"baseline"}
    assert "left out: DeepTopPush on FashionMNIST (other data" in curve[0]["missing"]


def test_notes_and_runs_from_other_code_are_said(lab):
    add(lab, "baseline", (10, 50), (12, 52))
    add(lab, "deeptoppush", (40, 80))
    assert "other code" not in text(lab.make("runs"))
    lab.entries[1] = replace(lab.entries[1], other_code=True)
    for name, suffix in ("tpr_at_fpr", "md"), ("claims", "tex"), ("report", "html"):
        said = text(lab.make(name, notes=("Only ten seeds are published.",)), suffix)
        assert "touch: BaseLine (seed 2) on FashionMNIST." in said
        assert "Only ten seeds are published." in said
    assert [row["other_code"] for row in rows(lab.make("runs"))] == ["0", "1", "0"]
    assert "other code" not in text(lab.make("timing"))


@pytest.mark.parametrize(("batch_size", "said"), [(32, True), (200, True), (202, False)])
def test_the_table_says_where_patmat_is_toppush(lab, batch_size, said):
    add(lab, "patmat_np", (30, 70), settings={"batch_size": batch_size, "tau": 0.01})
    assert ("So here it is TopPush" in text(lab.make("tpr_at_fpr"))) == said


def test_a_users_network_stands_beside_neither_the_paper_nor_published_runs(lab):
    own = {"network": "resnet.py:small_resnet", "network_code": "00112233"}
    add(lab, "deeptoppush", (30, 70), settings=own)
    stem = lab.make("tpr_at_fpr")
    assert "Not the paper's network" in text(stem) and "| Paper" not in text(stem)
    add(lab, "baseline", (20, 60), published=True)
    found = {row["method"]: row for row in rows(lab.make("tpr_at_fpr"))}
    assert found["baseline"]["paper_tpr_at_top_mean"]
    assert not found["deeptoppush"]["paper_tpr_at_top_mean"]
    assert found["deeptoppush"]["dataset"] != found["baseline"]["dataset"]
