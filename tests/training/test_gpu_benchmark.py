"""`python -m benchmarks.gpu`, rehearsed on the CPU."""

import json
import subprocess
import sys

import pytest

from benchmarks.gpu import __main__ as command
from benchmarks.gpu.cases import generate, papers_epochs, torch_methods
from benchmarks.gpu.checks import check
from benchmarks.gpu.pace import Case, Pace
from benchmarks.gpu.report import as_text
from dtp.trainer.learner import Learner
from workflow.identity import ROOT
from workflow.planning.experiment import Experiment


def run(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["gpu", "--device", "cpu", "--json", *arguments])
    return command.main(), json.loads(capsys.readouterr().out)


def test_the_rehearsal_checks_and_times_every_method(monkeypatch, capsys):
    status, found = run(
        monkeypatch, capsys, "--networks", "3a4", "--jobs", "2", "--seconds", "0.01"
    )
    assert status == 0
    assert [each["method"] for each in found["checks"]] == torch_methods("3a4")
    assert {each["resumed"] for each in found["checks"]} == {0}
    timed = {(pace["step"], pace["jobs"]) for pace in found["paces"]}
    assert timed >= {("plain", 1), ("deeptoppush_not_lazy", 1), ("ap_perf", 1), ("ap_perf", 2)}
    assert {"TFCO", "SVHN"} <= set(found["paper"]["left_out"])
    assert "float32, 2 jobs" in as_text(found)


@pytest.mark.parametrize("network", ["fashion_mnist", "imagenet", "ember"])
def test_the_other_networks_pass(tmp_path, network):
    assert check("deeptoppush", generate(network, tmp_path / "data"), "cpu").problem == ""


def test_a_wrong_step_and_a_lost_checkpoint_are_found(monkeypatch, capsys):
    step = Learner.step

    def stale(self, rows):
        return step(
            self, self.__dict__.setdefault("first", rows) if self.recipe.shortcuts else rows
        )

    monkeypatch.setattr(Learner, "step", stale)
    monkeypatch.setattr(Learner, "restore", lambda self, state: None)
    monkeypatch.setattr(command, "torch_methods", lambda network: ["baseline"])
    status, found = run(monkeypatch, capsys, "--networks", "imagenet")
    assert (status, found["paces"]) == (1, [])
    assert "differ from the CPU's; it resumes to other weights" in as_text(found)


def test_the_papers_hours_count_both_datasets_of_the_colour_network():
    steps = ("plain", "deeptoppush")
    paces = {Case("cifar100", step, "tf32", 1): Pace(0.001, 0) for step in steps}
    (found,) = command.paper_hours(paces)["times"]
    assert found["hours"] == pytest.approx(10 * 200 * (1_562 + 18_887) * 0.001 / 3600)


def test_the_papers_epochs_are_the_presets():
    paper = Experiment("paper", {})
    assert papers_epochs() == {
        (dataset, method): epochs * len(paper.seeds(dataset, method))
        for dataset in paper.selected
        for method in paper.methods(dataset)
        if (epochs := paper.training(dataset, method, 1).get("epochs"))
    }


def test_it_needs_only_what_a_run_without_snakemake_needs(tmp_path, monkeypatch):
    absent = "highspy matplotlib pandas PIL pyarrow requests scipy sklearn snakemake tqdm yaml"
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))  # so that its jobs lack them too
    options = [
        "--device",
        "cpu",
        "--networks",
        "imagenet",
        "ember",
        "--jobs",
        "1",
        "--seconds",
        "0.01",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.gpu", *options],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "float32, 1 job: " in done.stdout
    assert "left out, since" in done.stderr
