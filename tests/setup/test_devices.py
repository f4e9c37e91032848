"""Finding and sharing GPUs, with scripts in place of nvidia-smi and the frameworks."""

import json
import os
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from workflow.planning.estimate import summary
from workflow.planning.jobs import Jobs
from workflow.receipts import Key
from workflow.running import devices, gpu_slots, gpus, tensorflow_environment
from workflow.running.devices import Card, Probe, gpu_probe, visible_cards

SMALL, LARGE = Card("0", "GPU-a1", 8192), Card("1", "GPU-b2", 81920)
WORKS = f"echo '{json.dumps({'name': 'A card', 'gflops': 9000})}'"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Has two cards. Its Python is a script, which `answer` writes and whose calls are counted."""
    python, calls = tmp_path / "bin/python", tmp_path / "calls"
    python.parent.mkdir()

    def script(path, body):
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    script(tmp_path / "bin/nvidia-smi", "echo '0, GPU-a1, 8192'; echo '1, GPU-b2, 81920'")
    for name in (
        "CUDA_VISIBLE_DEVICES",
        "SLURM_JOB_ID",
        "DTP_PROBED_TORCH",
        "DTP_PROBED_TENSORFLOW",
    ):
        monkeypatch.setenv(name, "")  # so that it is put back afterwards
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    monkeypatch.setenv("DTP_PYTHON", str(python))
    for module in devices, gpus, tensorflow_environment:
        monkeypatch.setattr(module, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(gpus, "sys", SimpleNamespace(executable=python))
    monkeypatch.setattr(gpu_slots, "time", SimpleNamespace(sleep=lambda _: 1 / 0))  # shows a wait
    return SimpleNamespace(
        python=python,
        answer=lambda body: script(python, f"echo >> '{calls}'\n{body}"),
        calls=lambda: len(calls.read_text()),
    )


def job(folder, method="deeptoppush", kind="run"):
    return Jobs("paper", {"results": str(folder), "jobs_per_gpu": 1})[Key(kind, "svhn", method, 1)]


def test_the_probe_times_a_real_convolution():
    found = devices.probe("torch", sys.executable, "cpu")
    assert (found.name, found.problem) == ("CPU", "")
    assert found.gflops > 0


def test_a_machine_is_probed_once_and_a_clusters_node_again(machine, monkeypatch):
    machine.answer(WORKS)
    for _ in range(2):
        assert gpu_probe("torch", machine.python) == Probe("A card", 9000)
    assert machine.calls() == 1
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    machine.answer("echo 'Illegal instruction' >&2; exit 132")
    assert gpu_probe("torch", machine.python).problem.endswith("132: Illegal instruction")


def test_tensorflow_is_shown_all_cuda_libraries_or_says_which_it_lacks(
    machine, tmp_path, monkeypatch, capsys
):
    machine.answer(f"""case $LD_LIBRARY_PATH in */nvidia/cusolver/lib:/mine) {WORKS};; *)
        echo "I0000 dso_loader.cc:144] Could not load dynamic library 'libcusolver.so.11'" >&2
        echo '{{"problem": "no GPU"}}';; esac""")
    started = []
    monkeypatch.setenv("LD_LIBRARY_PATH", "/mine")
    monkeypatch.setattr(os, "execve", lambda *arguments: started.append(arguments))
    monkeypatch.setattr(tensorflow_environment, "find_spec", bool)
    tensorflow_environment.find_tensorflow(job(tmp_path, "tfco"))
    assert "no GPU: Could not load dynamic library 'libcusolver.so.11'" in capsys.readouterr().err
    assert not started

    (libraries := tmp_path / "lib/python3.11/site-packages/nvidia/cusolver/lib").mkdir(parents=True)
    del os.environ["DTP_PROBED_TENSORFLOW"]
    tensorflow_environment.find_tensorflow(job(tmp_path, "tfco"))
    ((python, _, variables),) = started
    assert (python, variables["LD_LIBRARY_PATH"]) == (machine.python, f"{libraries}:/mine")


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ("1,0", [LARGE, SMALL]),
        ("GPU-b", [Card("GPU-b", "GPU-b2", 81920)]),
        ("MIG-c3", [Card("MIG-c3", "MIG-c3", None)]),
        ("0,-1,1", [SMALL]),
        ("", []),
    ],
)
def test_a_card_is_known_by_its_uuid_however_it_is_named(machine, monkeypatch, chosen, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert visible_cards() == expected


def fill(folder, cards, memories_mb):
    with ExitStack() as held:
        slots = (gpu_slots.gpu_slots(folder, cards, 4, 1, memory) for memory in memories_mb)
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
    machine.answer("""echo '{"problem": "no kernel image"}'""")
    with gpus.cards(job(tmp_path), 3) as processes:
        assert processes == 3
    assert not (tmp_path / "records/.gpus").exists()


def test_timings_never_wait_for_each_others_slots(machine, tmp_path):
    machine.answer(WORKS)
    with ExitStack() as held:
        timing = job(tmp_path, kind="timing")
        assert [held.enter_context(gpus.cards(timing, 1)) for _ in range(5)] == [1] * 5


def test_the_summary_says_what_runs_where_and_reckons_with_it(machine, monkeypatch):
    machine.answer(f"""[ "$3" = torch ] && {WORKS} || echo '{{"problem": "no cuDNN"}}'""")
    probes = devices.probe_gpus(["torch", "tensorflow"], machine.python, may_build=True)
    jobs = Jobs("paper", {})

    def said(method, dataset="svhn"):
        return summary(jobs, [jobs[Key("run", dataset, method, 1)]], 4, probes)

    # 3.8 million steps: of a millisecond on either of two cards, or of 40 on one of four cores.
    assert "roughly 31 minutes" in said("baseline")
    assert "PyTorch: 2 x A card." in said("baseline")
    assert "roughly 10 hours" in said("tfco")
    for work in said("tfco"), said("tfco", "3a4_sample"):  # also if it is short
        assert "the CPU, since the GPU does not work with it: no cuDNN" in work
        assert "leave tfco out" in work
