"""Snakemake's own options mean here what they mean in any workflow."""

import shutil

from checkouts import BRIGHTNESS, runs_in

from figures import OUTPUTS
from workflow.identity import ROOT

RUNS = "results/smoke/tables/runs.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "counts", "seeds": 1}

# It counts its starts in the file `starts`, and fails while there are fewer than `fail` says.
COUNTING = BRIGHTNESS.replace(
    "    inputs =",
    """    import os
    open("starts", "a").write("x")
    if os.path.exists("fail") and os.path.getsize("starts") <= int(open("fail").read()):
        raise RuntimeError("not yet")
    inputs =""",
)


def starts(checkout):
    return (checkout.folder / "starts").stat().st_size


def test_a_failed_job_is_logged_and_due_and_can_be_retried(checkout):
    checkout.add_method("counts", COUNTING)
    (checkout.folder / "fail").write_text("2")
    config = {**SMALL, "methods": "bright,counts"}
    said = checkout.snakemake(RUNS, status=1, **config)
    assert "Error in rule train" in said and "not yet" in said.splitlines()[-1]
    (log,) = checkout.folder.glob("results/smoke/logs/run/*/counts.*")
    assert "RuntimeError: not yet" in log.read_text()
    assert [row["method"] for row in checkout.table(RUNS) if row["status"] == "ok"] == ["bright"]

    assert runs_in(checkout.snakemake(RUNS, "--dry-run", **config)) == ["fashion_mnist counts 1"]
    summary = checkout.snakemake(RUNS, "--summary", **config).splitlines()
    pending = [line.split()[0] for line in summary if line.endswith("update pending")]
    assert (
        RUNS in pending
        and [path for path in pending if "receipts" in path]
        == [path for path in pending if "/counts.1." in path]
        != []
    )

    checkout.snakemake(RUNS, "--retries", "1", **config)
    assert starts(checkout) == 3 and {row["status"] for row in checkout.table(RUNS)} == {"ok"}


def test_forcing_trains_again_and_keeps_the_old_record_until_the_new_is_whole(checkout):
    checkout.add_method("counts", COUNTING)
    checkout.snakemake(RUNS, **SMALL)
    before = checkout.records()
    (checkout.folder / "fail").write_text("2")
    checkout.snakemake(RUNS, "--forcerun", "train", status=1, **SMALL)
    assert starts(checkout) == 2 and checkout.records() == before

    checkout.snakemake(RUNS, **SMALL)  # it finishes what was forced
    assert starts(checkout) == 3
    checkout.snakemake(RUNS, "--forceall", **SMALL)
    assert starts(checkout) == 4
    assert runs_in(checkout.snakemake(RUNS, "--force", **SMALL)) == []


def test_touch_accepts_the_runs_of_other_code_on_the_same_data(checkout):
    checkout.add_method("counts", COUNTING)
    checkout.snakemake(RUNS, **SMALL)
    (before,) = checkout.table(RUNS)
    checkout.edit("baselines/counts.py", "return inputs", "return -inputs")
    checkout.edit("data/fashion_mnist.py", "import math", "import math, os")
    more = {**SMALL, "seeds": 2}
    assert "accepted: 1." in checkout.snakemake(RUNS, "--touch", **more)
    assert runs_in(checkout.snakemake(RUNS, **more)) == ["fashion_mnist counts 2"]
    old, new = checkout.table(RUNS)
    assert old["auc"] == before["auc"]
    assert (old["other_code"], new["other_code"]) == ("1", "0")
    assert "other code" in (checkout.folder / RUNS).with_suffix(".md").read_text()

    shutil.rmtree(checkout.folder / "results/smoke")  # the acceptance lies with the records
    checkout.snakemake(RUNS, **more)
    assert starts(checkout) == 2

    checkout.edit("data/fashion_mnist.py", "images[..., None]", "images[..., None] // 2")
    assert "accepted: 0." in checkout.snakemake(RUNS, "--touch", **more)
    assert len(runs_in(checkout.snakemake(RUNS, "--dry-run", **more))) == 2


def test_touch_accepts_a_run_of_the_first_release(checkout):
    stored = ROOT / "tests/format1/smoke_records"
    shutil.copytree(stored, checkout.folder / "results/records")
    config = {**SMALL, "methods": "baseline"}
    checkout.snakemake(RUNS, "--touch", **config)
    assert runs_in(checkout.snakemake(RUNS, **config)) == []
    (row,) = checkout.table(RUNS)
    assert (row["record"], row["other_code"]) == (f"records/{next(stored.iterdir()).name}", "1")


def test_tables_figures_and_the_report_are_targets_and_each_rule_is_described(checkout):
    config = {**SMALL, "preset": "smoke", "methods": "bright"}
    for target, rule in ("tables", "table"), ("figures", "figure"), ("report", "report_page"):
        jobs = checkout.snakemake(target, "--dry-run", "--quiet", "rules", **config).split()
        assert {"table", "figure", "report_page"} & set(jobs) == {rule}
    listed = checkout.snakemake("--list-rules").splitlines()
    for rule in "prepare", "search", "train", "track", "bias", "time", "table", "figure":
        assert sum(line.startswith(f"{rule} (") for line in listed) == 1


def test_snakemakes_report_holds_the_outputs_with_their_captions(checkout):
    config, targets = (
        {**SMALL, "methods": "bright"},
        [RUNS, "results/smoke/figures/quantile_bias.png"],
    )
    checkout.snakemake(*targets, **config)
    checkout.snakemake(*targets, "--report", "theirs.html", **config)
    page = (checkout.folder / "theirs.html").read_text()
    assert "runs.csv" in page and "quantile_bias.png" in page
    assert OUTPUTS["runs"].caption[:25] in page


def test_the_scheduler_sleeps_while_a_job_runs_unless_a_rate_limit_is_asked_for(checkout):
    checkout.add_method(
        "slow", BRIGHTNESS.replace("    inputs =", "    import time; time.sleep(4)\n    inputs =")
    )

    def idle_rounds(*options, seeds):
        config = {**SMALL, "methods": "slow", "seeds": seeds}
        said = checkout.snakemake(RUNS, "--verbose", "--cores", "1", *options, **config)
        return said.count("Selected jobs: 0")

    assert idle_rounds(seeds=2) == 0
    assert idle_rounds("--max-jobs-per-timespan", "50/1s", seeds=4) > 0
