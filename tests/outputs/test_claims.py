from dataclasses import replace

import numpy as np
import pytest
from outputs.invented import HARDWARE, METHODS, QUICK, TIED, rows, text
from scipy import stats

from figures.render import wording
from figures.results import MethodInfo

AT_1 = "DeepTopPush beats BaseLine at an FPR of 1%"


def claim(stem, start=AT_1, dataset="fashion_mnist"):
    (found,) = (r for r in rows(stem) if r["claim"].startswith(start) and r["dataset"] == dataset)
    return found


def duel(lab, lead, seeds=5, **more):
    lab.seeds("baseline", 2.5, seeds, **more)
    lab.seeds("deeptoppush", 2.5 + lead, seeds, **more)


@pytest.mark.parametrize(
    ("lead", "seeds", "differences", "preset", "verdict", "named"),
    [
        (1, 5, (), "paper", "reproduced", ""),
        (-1, 5, (), "paper", "contradicted", ""),
        (0, 5, (), "paper", "inconclusive", ""),
        (1, 4, (), "paper", "agrees", "only 4 seeds"),
        (1, 1, (), "paper", "inconclusive", "only 1 seed"),
        (1, 5, QUICK, "quick", "agrees", "; ".join(QUICK)),
        (-1, 5, QUICK[:1], "paper", "disagrees", QUICK[0]),
        (1, 5, (), "tuned", "agrees", "preset tuned"),
    ],
)
def test_the_verdict_follows_the_evidence_and_the_protocol(
    lab, lead, seeds, differences, preset, verdict, named
):
    duel(lab, lead, seeds, differences=differences)
    stem = lab.make("claims", preset=preset)
    found = claim(stem)
    assert (found["verdict"], found["differences"], found["paper"]) == (verdict, named, "0.1223")
    assert seeds == 1 or float(found["low"]) < float(found["ours"]) < float(found["high"])
    assert named in text(stem)


def test_a_setting_that_methods_do_not_share_is_named_with_its_method(lab):
    lab.seeds("baseline", 2.5, 2, differences=("epochs 20", "lr 0.03"))
    lab.seeds("deeptoppush", 3.5, 2, differences=("epochs 20", "lr 0.003"))
    named = "epochs 20; BaseLine's lr 0.03; DeepTopPush's lr 0.003; only 2 seeds"
    assert claim(lab.make("claims", preset="tuned"))["differences"] == named


@pytest.mark.parametrize(
    ("record", "results"),
    [({}, {"smoke": True}), ({"caveat": "stand-in data"}, {}), ({"dataset": "3a4_sample"}, {})],
)
def test_other_data_give_no_verdict_and_no_value_of_the_paper(lab, record, results):
    duel(lab, 1, differences=QUICK, **record)
    found = claim(lab.make("claims", **results), dataset=record.get("dataset", "fashion_mnist"))
    assert (found["verdict"], found["paper"], found["comparisons"]) == ("no verdict", "", "0")
    assert float(found["ours"]) > 0
    assert found["differences"] == ("" if results else "; ".join(QUICK))


def test_ours_is_the_difference_of_the_tables_means_and_the_correction_widens_it(lab):
    duel(lab, 1)
    baseline, ours = (float(row["tpr_at_0.01_mean"]) for row in rows(lab.make("tpr_at_fpr")))
    stem = lab.make("claims")
    found = claim(stem)
    assert float(found["ours"]) == pytest.approx(ours - baseline)
    ends = [float(found[key]) for key in ("corrected_low", "low", "high", "corrected_high")]
    assert ends == sorted(set(ends))
    assert found["comparisons"] == "14"


def test_a_verdict_does_not_depend_on_what_else_was_run(lab):
    for method, plain in ("baseline", 0.01), ("deeptoppush", 0.012):
        lab.timing(method, plain, 0.01)
    alone = claim(lab.make("claims"), "DeepTopPush is only")
    duel(lab, 1)
    assert claim(lab.make("claims"), "DeepTopPush is only") == alone


def catching(lab, method, *caught):
    """A seed for each count of positives caught, of a hundred."""
    for seed, count in enumerate(caught, start=1):
        lab.run(method, np.repeat([2, 0], [count, 100 - count]), TIED, seed=seed)


def test_the_verdict_is_by_the_corrected_test_in_a_family_of_14(lab):
    catching(lab, "baseline", 50, 50, 50, 50, 50)
    catching(lab, "deeptoppush", 52, 54, 56, 58, 60)
    found = claim(lab.make("claims"))
    p = stats.ttest_1samp([2, 4, 6, 8, 10], 0).pvalue
    assert [float(found[key]) for key in ("p_value", "corrected_p_value")] == pytest.approx(
        [p, 14 * p]
    )
    assert float(found["corrected_low"]) < 0 < float(found["low"])
    assert found["verdict"] == "inconclusive"
    assert found["remarks"] == "rules out a difference above 9.9"


def test_a_steady_lead_on_few_positives_holds_here_but_maybe_not_on_other_test_sets(lab):
    catching(lab, "baseline", *[50] * 10)
    catching(lab, "deeptoppush", *[52] * 10)
    found = claim(lab.make("claims"))
    assert (found["verdict"], found["size"], found["other_test_sets_low"]) == (
        "reproduced",
        "smaller",
        "0",
    )


def test_two_seeds_that_tie_by_chance_decide_nothing(lab):
    catching(lab, "baseline", 50, 52)
    catching(lab, "deeptoppush", 55, 57)
    assert claim(lab.make("claims"))["verdict"] == "inconclusive"


def test_methods_are_equal_in_practice_only_at_one_percent(lab):
    catching(lab, "baseline", 50, 51, 52, 50, 51)
    catching(lab, "deeptoppush", 51, 50, 52, 51, 50)
    stem = lab.make("claims")
    assert "equal in practice" in claim(stem)["remarks"]
    assert "equal" not in claim(stem, "DeepTopPush beats BaseLine at the top")["remarks"]


@pytest.mark.parametrize(("lead", "size"), [(8, "smaller"), (12, "consistent"), (16, "larger")])
def test_the_size_is_judged_against_the_papers_spread(lab, lead, size):
    catching(lab, "baseline", 50, 51, 52, 50, 51)
    for method in "deeptoppush", "ap_perf":
        catching(lab, method, *(count + lead for count in (51, 50, 52, 51, 50)))
    stem = lab.make("claims")
    assert claim(stem)["size"] == size  # the paper has +12.2
    assert claim(stem, "AP-Perf beats BaseLine at an")["size"] == ""  # the paper ran it once


def test_fewer_than_five_seeds_give_no_size(lab):
    catching(lab, "baseline", 50, 51, 52, 50)
    catching(lab, "deeptoppush", 63, 62, 64, 63)
    assert claim(lab.make("claims"))["size"] == ""


def test_the_claim_below_one_percent_is_a_family_of_its_own_at_the_authors_two_rates(lab):
    negatives = np.arange(9_900.0)
    for seed in range(1, 6):
        for method, caught in ("baseline", (5, 10)), ("deeptoppush", (30 + seed, 20)):
            # Just above the 10th and the 31st highest negative, and just below the 31st.
            positives = np.repeat([9_890.5, 9_869.5, 9_868.5], [*caught, 100 - sum(caught)])
            lab.run(method, positives, negatives, dataset="cifar100", seed=seed)
    found = [row for row in rows(lab.make("claims")) if row["topic"] == "Best below 1%"]
    assert len(found) == 8
    keys = "ours", "paper", "verdict", "comparisons"
    assert [[row[key] for key in keys] for row in found if row["ours"]] == [
        ["0.28", "0.274", "reproduced", "8"],
        ["0.38", "0.331", "reproduced", "8"],
    ]
    marked = [row for row in rows(lab.make("roc", "cifar100")) if row["paper_tpr"]]
    assert [(row["false_positives"], row["paper_tpr"]) for row in marked[3:]] == [
        ("9", "0.352"),
        ("30", "0.542"),
        ("99", "0.702"),
    ]
    assert "paper_tpr" not in rows(lab.make("roc", "cifar100", smoke=True))[0]


def test_the_authors_tfco_stands_beside_the_papers_and_outside_the_family_of_14(lab):
    duel(lab, 1)
    before = claim(lab.make("claims"))
    lab.seeds("tfco_authors", 2)
    stem = lab.make("claims")
    found = claim(stem, "DeepTopPush beats TFCO (authors' settings) at the top")
    assert (found["verdict"], found["paper"], found["comparisons"]) == ("reproduced", "0.16", "2")
    assert claim(stem) == before
    assert rows(lab.make("tpr_at_fpr"))[-1]["paper_tpr_at_top_mean"] == "0.113"


def test_a_broken_run_counts_as_zero_and_says_so(lab):
    for seed in 1, 2:
        lab.run("baseline", np.repeat([2, 0], [10, 10]), TIED, seed=seed)
    lab.run("deeptoppush", np.repeat([2, 0], [16, 4]), TIED)
    lab.add("run", "deeptoppush", seed=2, status="diverged")
    found = claim(lab.make("claims"))
    assert float(found["ours"]) == pytest.approx(0.4 - 0.5)
    assert "with 1 failed run" in found["remarks"]


def test_runs_on_different_test_rows_are_not_paired(lab):
    lab.seeds("baseline", 2, 1)
    lab.seeds("deeptoppush", 2, 1, sizes=(100, 700))
    with pytest.raises(ValueError, match="different test rows"):
        lab.make("claims")


def test_imagenet_pairs_every_seed_with_the_one_pretrained_classifier(lab):
    lab.seeds("deeptoppush", 5, dataset="imagenet")
    lab.seeds("pretrained", 1.5, 1, dataset="imagenet", timings=None)
    found = claim(lab.make("claims"), "DeepTopPush beats Pretrained", "imagenet")
    assert (found["verdict"], found["seeds"], found["paper"]) == ("reproduced", "5", "0.02")


def test_claims_follow_the_exceptions_in_the_papers_table(lab):
    lab.seeds("deeptoppush", 2, dataset="3a4")
    lab.seeds("patmat_np", 3, dataset="3a4")
    lab.seeds("baseline", 2, 1, dataset="3a4")
    lab.seeds("tfco", 2, 1, dataset="3a4")
    lab.seeds("deeptoppush", 3, 2, dataset="svhn")
    lab.seeds("tfco", 2, 2, dataset="svhn")
    stem = lab.make("claims")
    assert claim(stem, "DeepTopPush trails Pat&Mat-NP", "3a4")["verdict"] == "reproduced"
    assert "its own table does not" in claim(stem, "TFCO beats BaseLine at an", "3a4")["remarks"]
    assert claim(stem, "DeepTopPush beats TFCO at the top", "svhn")["verdict"] == "no verdict"
    assert claim(stem, "DeepTopPush is within a point", "svhn")["verdict"] == "not run"


def test_time_is_judged_on_the_plain_step(lab):
    for method, plain, ours in ("baseline", 1, 1), ("deeptoppush", 2, 0.5), ("ap_perf", 20, 1.1):
        lab.timing(method, plain, ours)
        lab.timing(method, plain, ours, "batch_timing", (16, 128), 2 if method == "ap_perf" else 1)
    stem = lab.make("claims")
    starts = "DeepTopPush is only", "AP-Perf is much", "AP-Perf falls"
    found = [(claim(stem, start)["ours"], claim(stem, start)["verdict"]) for start in starts]
    assert found == [("2", "disagrees"), ("20", "agrees"), ("8", "agrees")]


def test_times_from_different_machines_are_not_compared(lab):
    lab.timing("baseline", 1, 1)
    lab.timing("deeptoppush", 1, 1, hardware=HARDWARE | {"cpu": "Another CPU"})
    found = claim(lab.make("claims"), "DeepTopPush is only")
    assert (found["verdict"], found["ours"]) == ("not run", "")


@pytest.mark.parametrize(("angles", "under_90"), [((10, 60), "agrees"), ((10, 100), "disagrees")])
def test_the_claims_about_the_sampled_gradient(lab, angles, under_90):
    lab.tracking("deeptoppush", 0.6, angles, dataset="fashion_mnist")
    lab.tracking("patmat_np", 0.02, (80, 100), dataset="fashion_mnist")
    biases = [{"batch_size": 32, "gradient_bias": 0.8}, {"batch_size": 512, "gradient_bias": 0.2}]
    lab.add("bias", "deeptoppush", measurements=biases)
    stem = lab.make("claims")
    hits = claim(stem, "With the delayed sample, the sampled threshold")
    assert (
        hits["verdict"] == claim(stem, "With the delayed sample, the angle")["verdict"] == "agrees"
    )
    assert claim(stem, "DeepTopPush's angle")["verdict"] == under_90
    assert (claim(stem, "Larger")["ours"], claim(stem, "Larger")["verdict"]) == ("0.25", "agrees")


def test_every_claim_has_a_row_even_when_nothing_ran(lab):
    lab.absent("run", "baseline", status="failed", reason="out of memory")
    stem = lab.make("claims", methods={}, datasets={})
    assert {row["verdict"] for row in rows(stem)} == {"not run"}
    assert sum(row["topic"] == "Accuracy" for row in rows(stem)) == 4 * 14
    assert claim(stem)["remarks"] == "job failed"
    assert claim(stem, "DeepTopPush detects", "malware")["paper"] == "0.46"
    assert "out of memory" in text(stem)


def test_only_seeds_that_both_methods_have_are_paired(lab):
    duel(lab, 1)
    lab.entries[-1] = replace(lab.entries[-1], record=None, status="pending")
    found = claim(lab.make("claims", partial=True))
    assert (found["seeds"], found["verdict"], found["state"]) == ("4", "agrees", "partial")


def test_an_added_method_gets_paired_intervals_and_leaves_the_verdicts_alone(lab):
    duel(lab, 1)
    before = claim(lab.make("claims"))
    lab.seeds("mine", 4.5)
    stem = lab.make("claims", methods=METHODS | {"mine": MethodInfo("Mine", 9)})
    added = [row for row in rows(stem) if row["topic"] == "Added methods"]
    assert [(row["verdict"], row["paper"]) for row in added] == [("no verdict", "")] * 4
    found = claim(stem, "Mine beats DeepTopPush at an FPR of 1%")
    assert 0 < float(found["low"]) < float(found["ours"]) < float(found["high"])
    assert claim(stem) == before


def test_verdicts_at_one_learning_rate_point_to_the_fair_comparison(lab):
    warning = "share one learning rate"
    lab.timing("baseline", 0.01, 0.01)
    assert warning not in text(lab.make("claims"))
    duel(lab, 1)
    assert warning in text(lab.make("claims"))
    lab.add("search", "baseline")
    assert warning not in text(lab.make("claims"))


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [(-0.0002, "points", "0.0"), (0.04, "degrees", "0.0°"), (-0.011, "points", "−1.1")],
)
def test_zero_has_no_sign(value, unit, shown):
    assert wording.quantity(value, unit) == shown


def test_a_tie_is_rounded_alike_whatever_its_last_bit():
    assert len({wording.quantity(0.0515 + noise, "points") for noise in (-1e-16, 0, 1e-16)}) == 1


def test_a_trained_start_is_judged_apart_and_the_papers_own_angles_pass_90_degrees(lab):
    for kind, hit_rate in ("tracking", 0.02), ("trained_tracking", 0.9):
        lab.tracking("deeptoppush", hit_rate, (10, 60), kind=kind)
        lab.tracking("patmat_np", 0.02, (80, 100), kind=kind)
    stem, start = lab.make("claims"), "With the delayed sample, the sampled"
    new, trained = (claim(stem, prefix + start, "cifar100") for prefix in ("", "After training: "))
    assert (new["verdict"], trained["verdict"]) == ("inconclusive", "agrees")
    assert "its median rank is 1 and" in trained["remarks"]
    angle = claim(stem, "With the delayed sample, the angle", "cifar100")
    assert angle["remarks"].count("leaving out 1 of 60 probes, where a gradient is zero") == 2
    assert claim(stem, "DeepTopPush's angle", "cifar100")["paper"] == "0.63"
