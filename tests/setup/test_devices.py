"""Finding and sharing GPUs, with scripts in place of nvidia-smi and Python."""

import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from workflow.planning.estimate import summary
from workflow.planning.jobs import Jobs
from workflow.receipts import Key
from workflow.running import devices, gpus
from workflow.running.devices import Card, Gpu, find_gpu, visible_cards

SMALL, LARGE = Card("0", "GPU-a1", 8192), Card("1", "GPU-b2", 81920)
WORKS = "echo A card"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Has two cards. Its Python is a script, which `answer` writes and whose calls are counted."""
    python, calls = tmp_path / "bin/python", tmp_path / "calls"
    python.parent.mkdir()

    def script(path, body):
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    script(tmp_path / "bin/nvidia-smi", "echo '0, GPU-a1, 8192'; echo '1, GPU-b2, 81920'")
    for name in "CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID", "DTP_GPU":
        monkeypatch.setenv(name, "")  # so that it is put back afterwards
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    monkeypatch.setenv("DTP_PYTHON", str(python))
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr("sys.executable", str(python))
    monkeypatch.setattr(gpus, "time", SimpleNamespace(sleep=lambda _: 1 / 0))  # shows a wait
    return SimpleNamespace(
        python=python,
        answer=lambda body: script(python, f"echo >> '{calls}'\n{body}"),
        calls=lambda: len(calls.read_text()),
    )


def job(folder):
    jobs = Jobs("paper", {"results": str(folder), "jobs_per_gpu": 1})
    return jobs[Key("run", "svhn", "deeptoppush", 1)]


def test_the_trial_of_a_gpu_is_a_working_program(capsys):
    exec(devices.TRIAL.replace('"cuda"', '"cpu"').replace("cuda.get_device_name()", "__name__"))
    assert capsys.readouterr().out == "torch\n"


def test_a_machine_is_tried_once_and_a_clusters_node_again(machine, monkeypatch):
    machine.answer(WORKS)
    for _ in range(2):
        assert find_gpu(machine.python) == Gpu("A card")
    assert machine.calls() == 1
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    machine.answer("echo 'Illegal instruction' >&2; exit 132")
    assert find_gpu(machine.python).problem.endswith("132: Illegal instruction")


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ("1,0", [LARGE, SMALL]),
        ("GPU-b", [Card("GPU-b", "GPU-b2", 81920)]),
        ("MIG-c3", [Card("MIG-c3", "MIG-c3", float("inf"))]),
        ("0,-1,1", [SMALL]),
        ("", []),
    ],
)
def test_a_card_is_known_by_its_uuid_however_it_is_named(machine, monkeypatch, chosen, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert visible_cards() == expected


def fill(folder, cards, memories_mb):
    with ExitStack() as held:
        slots = (gpus.gpu_slots(folder, cards, 4, 1, memory) for memory in memories_mb)
        return [card for each in slots for card in held.enter_context(each)]


def test_jobs_fill_all_cards_evenly_as_far_as_their_memory_goes(machine, tmp_path):
    assert fill(tmp_path, [SMALL, LARGE], [1500] * 8) == [SMALL, LARGE] * 4
    assert fill(tmp_path, [SMALL, LARGE], [3400] * 6).count(SMALL) == 2
    assert fill(tmp_path, [SMALL], [20_000]) == [SMALL]  # it may try, alone
    for too_many in [1500] * 5, [3400] * 3, [1500, 3400, 3400]:
        with pytest.raises(ZeroDivisionError):
            fill(tmp_path, [SMALL], too_many)


def test_a_run_gets_no_more_processes_than_there_are_cards(machine, tmp_path):
    machine.answer(WORKS)
    with gpus.cards(job(tmp_path), 4) as processes:
        assert (processes, os.environ["CUDA_VISIBLE_DEVICES"]) == (2, "GPU-a1,GPU-b2")


def test_jobs_wait_for_a_card_only_within_one_allocation(machine, tmp_path, monkeypatch):
    machine.answer(WORKS)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with gpus.cards(job(tmp_path), 1):
        with pytest.raises(ZeroDivisionError), gpus.cards(job(tmp_path), 1):
            pass
        monkeypatch.setenv("SLURM_JOB_ID", "8")
        with gpus.cards(job(tmp_path), 1) as processes:
            assert processes == 1


def test_a_job_that_falls_back_to_the_cpu_holds_no_slot(machine, tmp_path):
    machine.answer("exit 1")
    with gpus.cards(job(tmp_path), 3) as processes:
        assert processes == 3
    assert not (tmp_path / "records/.gpus").exists()


def test_the_summary_says_what_runs_where_and_reckons_with_it(machine):
    machine.answer("echo 'RuntimeError: no kernel image' >&2; echo 'More advice.' >&2; exit 1")
    jobs, broken = Jobs("paper", {}), find_gpu(machine.python)

    def said(gpu, dataset="svhn"):
        due = [[jobs[Key("run", dataset, "baseline", seed)]] for seed in range(1, 5)]
        return summary(due, 4, gpu)

    # Each has 3.8 million steps: of a millisecond on one of two cards, or of 40 on its own core.
    assert "roughly 2 hours" in said(Gpu("A card")) and "2 x A card" in said(Gpu("A card"))
    assert "roughly 42 hours" in said(broken)
    for work in said(broken), said(broken, "3a4_sample"):  # also if it is short
        assert "the GPU does not work" in work and "no kernel image" in work
        assert "device=cpu" in work
