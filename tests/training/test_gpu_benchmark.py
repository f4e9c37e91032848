"""`python -m benchmarks.gpu`, rehearsed on the CPU."""

import json
import subprocess
import sys

import pytest

from benchmarks.cases import NETWORKS, generate
from benchmarks.gpu import __main__ as command
from benchmarks.gpu.checks import check
from benchmarks.gpu.hours import EPOCHS, paper_hours
from dtp.trainer.learner import Learner
from dtp.trainer.stack import Stack
from workflow.identity import ROOT
from workflow.methods import METHODS
from workflow.planning.experiment import Experiment


@pytest.fixture
def run(monkeypatch, capsys):
    def run(network, *more):
        options = ["--device", "cpu", "--json", "--seconds", "0.001", "--networks", network]
        monkeypatch.setattr(sys, "argv", ["gpu", *options, *more])
        return command.main(), list(map(json.loads, capsys.readouterr().out.splitlines()))

    return run


@pytest.mark.slow
def test_the_rehearsal_checks_and_times_every_method(run):
    status, found = run("3a4")
    assert status == 0
    checks = {each["method"]: each for each in found if each["kind"] == "check"}
    limited = {"patmat_np_1e-3"}
    assert set(checks) == {n for n, m in METHODS.items() if m.framework == "torch"} - limited
    assert {each["resumed"] for each in checks.values() if "skipped" not in each} == {0}
    timed = {each["method"]: set(each["ms"]) for each in found if "ms" in each}
    assert timed["deeptoppush"] == timed["patmat_np"] == {"plain", "stack=1", "stack=5", "stack=10"}
    assert "deeptoppush on svhn" in found[-1]["not_counted"]


@pytest.mark.parametrize("network", ["imagenet", "ember"])
def test_the_other_networks_pass(tmp_path, network):
    assert check("deeptoppush", generate(network, tmp_path / "data"), "cpu")["from_cpu"] < 1e-3


STEP = Learner.step


def stale(self, rows):
    return STEP(self, vars(self).setdefault("first", rows) if self.recipe.shortcuts else rows)


@pytest.mark.parametrize(
    "fault",
    [
        (Learner, "step", stale),
        (Learner, "restore", lambda self, state: None),
        (Stack, "step", lambda self, rows: STEP(self, rows.flip(0))),
    ],
)
def test_a_wrong_step_a_lost_checkpoint_and_mixed_runs_are_found(fault, run, monkeypatch):
    monkeypatch.setattr(*fault)
    case = {"kind": "check", "network": "imagenet", "method": "baseline"}
    monkeypatch.setattr(command, "plan", lambda *_: [case])
    status, found = run("imagenet")
    assert status == 1 and "too far" in found[1]["failed"]


def test_the_most_valuable_result_is_written_before_the_next_is_begun(run, monkeypatch, capsys):
    def measure(case, *_):
        if case["kind"] == "check":
            raise KeyboardInterrupt
        return {}

    monkeypatch.setattr(command, "measure", measure)
    with pytest.raises(KeyboardInterrupt):
        run(*NETWORKS)
    first = json.loads(capsys.readouterr().out.splitlines()[1])
    assert (first["kind"], first["network"], first["method"]) == ("pace", "cifar100", "deeptoppush")


def test_what_the_time_did_not_allow_is_named(run):
    _, (_, *cases, paper) = run("3a4", "--minutes", "0")
    assert cases and all("skipped" in case for case in cases)
    assert "deeptoppush on 3a4" in paper["not_counted"]


def test_the_papers_hours_count_both_datasets_of_the_colour_network():
    case = {"network": "cifar100", "method": "deeptoppush", "precision": "tf32"}
    found = paper_hours([{**case, "ms": {"plain": 9, "stack=1": 2, "stack=5": 1}}], "tf32")
    hours = 10 * 200 * (1_562 + 18_887) * 0.001 / 3600
    expected = {"stack=1": 2 * hours, "stack=5": hours, "stack=10": 2 * hours}
    assert (found["hours"], found["best"]) == (pytest.approx(expected), "stack=5")


def test_the_papers_epochs_are_the_presets():
    paper = Experiment("paper", {})
    assert {
        (dataset, method): epochs * len(paper.seeds(dataset, method))
        for dataset in set(paper.selected) - {"ember"}
        for method in paper.methods(dataset)
        if (epochs := paper.training(dataset, method, 1).get("epochs"))
    } == EPOCHS


@pytest.mark.slow
def test_it_needs_only_what_a_run_without_snakemake_needs():
    absent = "highspy matplotlib pandas PIL pyarrow requests scipy sklearn snakemake tqdm yaml"
    absent += " tensorflow tensorflow_constrained_optimization"
    code = f"import runpy, sys; sys.modules.update(dict.fromkeys({absent.split()})); "
    code += "runpy.run_module('benchmarks.gpu', run_name='__main__')"
    options = ["--device", "cpu", "--networks", "imagenet", "ember", "--seconds", "0.01"]
    done = subprocess.run(
        [sys.executable, "-c", code, *options],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "times_plain" in done.stdout and "is not installed" in done.stdout
