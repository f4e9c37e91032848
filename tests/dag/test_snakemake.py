"""The real Snakemake runs what planning finds due, and its options mean what they always do."""

import re
import shutil
from types import SimpleNamespace

import pytest
from checkouts import BRIGHTNESS, COUNTING, runs_in

from envs.environment import SetupError
from figures import OUTPUTS
from workflow.planning.command import Command

RUNS = "results/smoke/tables/runs.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "counts", "seeds": 1}


def test_it_trains_once_and_redraws_what_is_stale_also_without_its_own_state(checkout):
    table, config = "run #1/smoke/tables/runs.csv", {**SMALL, "results": "run #1"}
    config |= {"methods": "bright", "seeds": 2}
    assert runs_in(checkout.snakemake(table, "--cores", "1", **config)) == [
        f"fashion_mnist bright {seed}" for seed in "12"
    ]
    assert len(checkout.records("run #1")) == len(checkout.table(table)) == 2
    assert not (checkout.folder / "run #1/smoke/figures").exists()
    assert not any((checkout.folder / ".snakemake/orders").iterdir())
    assert "Nothing to be done" in checkout.snakemake(table, **config)
    shutil.rmtree(checkout.folder / ".snakemake")
    assert runs_in(checkout.snakemake(table, **config | {"seeds": 1})) == []
    assert len(checkout.table(table)) == 1


def test_it_stops_at_a_mistake_without_a_traceback(checkout):
    said = checkout.snakemake("results/quick/figures/roc_cifar.pdf", status=2)
    assert "Did you mean 'roc_cifar100'" in said and "Traceback" not in said
    assert not (checkout.folder / "results").exists()


def test_a_release_that_lacks_what_we_need_is_refused():
    with pytest.raises(SetupError, match=r"workflow\.dag_settings\.forceall.*\./run snakemake"):
        Command(SimpleNamespace()).forces_all  # noqa: B018


def test_a_failed_job_is_logged_and_due_and_can_be_retried(checkout):
    checkout.add_method("counts", COUNTING)
    (checkout.folder / "fail").write_text("xx")
    config = {**SMALL, "methods": "bright,counts"}
    said = checkout.snakemake(RUNS, status=1, **config)
    assert "Error in rule train" in said and "not yet" in said.splitlines()[-1]
    (log,) = checkout.folder.glob("results/smoke/logs/run/*/counts.*")
    assert "RuntimeError: not yet" in log.read_text()
    assert [row["method"] for row in checkout.table(RUNS) if row["status"] == "ok"] == ["bright"]

    assert runs_in(checkout.snakemake(RUNS, "--dry-run", **config)) == ["fashion_mnist counts 1"]

    checkout.snakemake(RUNS, "--retries", "1", **config)
    assert checkout.starts() == 3 and {row["status"] for row in checkout.table(RUNS)} == {"ok"}


def test_forcerun_trains_again_and_touch_accepts_other_code(checkout):
    checkout.add_method("counts", COUNTING)
    checkout.snakemake(RUNS, **SMALL)
    checkout.snakemake(RUNS, "--forcerun", "train", **SMALL)
    checkout.edit("baselines/counts.py", "return inputs", "return -inputs")
    assert "accepted: 1." in checkout.snakemake(RUNS, "--touch", **SMALL)
    assert runs_in(checkout.snakemake(RUNS, **SMALL)) == []
    assert checkout.starts() == 2 and checkout.table(RUNS)[0]["other_code"] == "1"


@pytest.mark.slow
def test_forceall_trains_again_but_for_what_another_option_leaves_out(checkout):
    checkout.add_method("counts", COUNTING)
    checkout.snakemake(RUNS, **SMALL)
    checkout.snakemake(RUNS, "--forceall", "--until", "prepare", **SMALL)
    assert runs_in(checkout.snakemake(RUNS, "--force", **SMALL)) == []
    checkout.snakemake(RUNS, "--forceall", **SMALL)
    assert checkout.starts() == 2


@pytest.mark.slow
def test_lint_and_summary_work_and_change_nothing(checkout):
    checkout.snakemake("--lint", preset="smoke")
    summary = checkout.snakemake(RUNS, "--summary", **SMALL | {"methods": "bright"}).splitlines()
    pending = [line.split()[0] for line in summary if line.endswith("update pending")]
    assert RUNS in pending and any("/bright.1." in path for path in pending)
    assert not (checkout.folder / "results").exists()


@pytest.mark.slow
def test_tables_figures_and_the_report_are_targets_and_each_rule_is_described(checkout):
    config = {**SMALL, "preset": "smoke", "methods": "bright"}
    for target, expected in ("tables", "runs"), ("figures", "quantile_bias"), ("report", "report"):
        said = checkout.snakemake(target, "--dry-run", **config)
        drawn = {name for names in re.findall(r"draw: (.*)", said) for name in names.split(", ")}
        assert drawn & {"runs", "quantile_bias", "report"} == {expected}
    listed = checkout.snakemake("--list-rules").splitlines()
    for rule in "prepare", "search", "train", "track", "bias", "time", "table", "figure":
        assert sum(line.startswith(f"{rule} (") for line in listed) == 1


@pytest.mark.slow
def test_outputs_that_are_drawn_together_outlive_one_that_fails(checkout):
    config = {**SMALL, "preset": "smoke", "methods": "bright"}
    checkout.edit("figures/tables/runs.py", "\ndef make(", "\n1 / 0\n\n\ndef make(")
    said = checkout.snakemake("tables", status=1, **config)
    assert "Error in runs" in said and "ZeroDivisionError" in said
    assert checkout.table(RUNS.replace("runs", "tpr_at_fpr"))
    assert re.findall(r"draw: (.*)", checkout.snakemake("tables", "-n", **config)) == ["runs"]


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_scheduler_sleeps_while_a_job_runs_unless_a_rate_limit_is_asked_for(checkout):
    checkout.add_method(
        "slow", BRIGHTNESS.replace("    inputs =", "    import time; time.sleep(4)\n    inputs =")
    )

    def idle_rounds(*options, seeds):
        config = {**SMALL, "methods": "slow", "seeds": seeds, "stack": 1}
        said = checkout.snakemake(RUNS, "--verbose", "--cores", "1", *options, **config)
        return said.count("Selected jobs: 0")

    assert idle_rounds(seeds=2) == 0
    assert idle_rounds("--max-jobs-per-timespan", "50/1s", seeds=4) > 0
