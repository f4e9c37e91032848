import numpy as np
import pytest
from outputs.invented import HARDWARE, generator, rows, text


def add(lab, method, dataset, *caught, seconds=2.0, **more):
    """Runs whose partial AUCs are these percentages, and whose other positives rank well."""
    more = {"timings": {"seconds_per_epoch": seconds}} | more
    for seed, count in enumerate(caught, start=1):
        positives = np.repeat([300, 150], [count, 100 - count])
        lab.run(method, positives, np.arange(200), dataset=dataset, seed=seed, **more)


def overall(lab):
    keys = "mean_rank", "beats_baseline", "step_cost", "failed_share"
    return {row["method"]: [row[key] for key in keys] for row in rows(lab.make("leaderboard"))}


def test_methods_are_ranked_on_each_dataset_and_a_users_own_join(lab):
    add(lab, "baseline", "fashion_mnist", 10, 30)
    add(lab, "deeptoppush", "fashion_mnist", 30, 50, seconds=4)
    add(lab, "mine", "fashion_mnist", 60, 70, hardware=HARDWARE | {"cpu": "Another"})
    add(lab, "baseline", "payments", 20, 40)
    add(lab, "deeptoppush", "payments", 10, 50, seconds=16)
    add(lab, "pretrained", "payments", 90, timings=None)
    assert overall(lab) == {
        "mine": ["1", "1", "", "0"],
        "deeptoppush": ["1.75", "0.6875", "4", "0"],  # costs of 2 and 8
        "baseline": ["2.25", "", "1", "0"],
        "pretrained": ["", "1", "", "0"],
    }
    assert list(overall(lab)) == ["deeptoppush", "baseline", "mine", "pretrained"]
    assert "| mine | **65.0 ± 63.5** | – | – |" in text(lab.make("leaderboard"))
    drawn, tabled = (rows(lab.make(name)) for name in ("leaderboard_chart", "leaderboard"))
    assert all(one.items() <= other.items() for one, other in zip(drawn, tabled, strict=True))


def test_a_lead_is_between_the_means_and_its_interval_pairs_the_shared_seeds(lab):
    add(lab, "baseline", "fashion_mnist", 10, 30, 80)
    add(lab, "deeptoppush", "fashion_mnist", 15, 35)
    row = rows(lab.make("leaderboard"))[1]
    assert [row[key] for key in ("lead", "overall_lead", "lead_low")] == ["-0.15", "-0.15", "0.05"]


def test_a_dataset_on_which_one_network_ran_alone_gives_it_no_rank(lab):
    add(lab, "baseline", "fashion_mnist", 30)
    add(lab, "deeptoppush", "fashion_mnist", 10)
    add(lab, "deeptoppush", "payments", 50)
    add(lab, "pretrained", "payments", 40, timings=None)
    assert overall(lab)["deeptoppush"][0] == "2"


def test_timing_jobs_give_the_cost_where_they_exist(lab):
    for method, seconds in ("baseline", 0.01), ("deeptoppush", 0.03):
        add(lab, method, "fashion_mnist", 10)
        lab.timing(method, 1, seconds)
    assert overall(lab)["deeptoppush"][2] == "3"


def test_a_step_is_not_compared_with_that_of_a_larger_batch(lab):
    add(lab, "baseline", "fashion_mnist", 10, seconds=1, settings={"batch_size": 512})
    add(lab, "deeptoppush", "fashion_mnist", 10, seconds=8, settings={"batch_size": 32})
    assert overall(lab)["deeptoppush"][2] == ""


def test_a_cost_compares_only_runs_that_share_their_hardware(lab):
    add(lab, "baseline", "fashion_mnist", 10, seconds=9)
    faster = {"hardware": HARDWARE | {"cpu": "Another"}}
    lab.run("baseline", [2], np.arange(200), seed=2, timings={"seconds_per_epoch": 3}, **faster)
    add(lab, "deeptoppush", "fashion_mnist", 10, seconds=6, **faster)
    assert overall(lab)["deeptoppush"][2] == "2"


def test_a_run_no_better_than_chance_has_failed_and_counts_as_what_it_scored(lab):
    add(lab, "deeptoppush", "fashion_mnist", 60, 0)  # the second ranks well, except at the top
    noise = generator().normal(size=300)
    lab.run("deeptoppush", [9, 9, 9, 9, *noise[4:100]], noise[100:].clip(max=1), seed=3)
    lab.add("run", "deeptoppush", seed=4, status="diverged")
    (row,) = rows(lab.make("leaderboard"))
    lucky = (4 + (noise[4:100] > 1).sum()) / 100
    assert (row["failed"], row["runs"]) == ("3", "4")
    assert float(row["pauc_0.01_mean"]) == pytest.approx((0.6 + lucky) / 4)


def test_a_test_set_that_is_too_small_is_named(lab):
    lab.seeds("baseline", 2, 2, sizes=(20, 80))
    assert "FashionMNIST is left out, as 1% needs scores of 100" in text(lab.make("leaderboard"))


def test_it_says_when_a_method_trained_for_longer(lab):
    for method in "baseline", "deeptoppush":
        lab.seeds(method, 2, 3, settings={"epochs": 20})
    assert "equal terms" not in text(lab.make("leaderboard"))
    lab.seeds("tfco", 2, 3, settings={"epochs": 40})
    said = "Not on equal terms on FashionMNIST: epochs is 40 for TFCO, and 20 for the others."
    for suffix in "md", "tex":
        assert said in lab.make("leaderboard").with_suffix(f".{suffix}").read_text()


@pytest.mark.parametrize(
    ("theirs", "mine", "is_first"),
    [(True, False, True), (True, True, False), (False, False, False)],
)
def test_the_report_starts_with_it_if_a_method_joins_the_published(lab, theirs, mine, is_first):
    add(lab, "baseline", "fashion_mnist", 10, 20, published=theirs)
    add(lab, "mine", "fashion_mnist", 30, 40, published=mine)
    page = text(lab.make("report", outputs=["leaderboard"]), "html")
    assert page.count('id="leaderboard"') == 1
    assert (page.index('id="leaderboard"') < page.index("<h1>")) == is_first
