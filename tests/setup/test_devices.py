"""Finding and sharing GPUs, with scripts in place of nvidia-smi and the frameworks."""

import json
import os
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from envs import devices
from envs.devices import Card, Probe, gpu_probe, visible_cards
from workflow.running import gpus, tensorflow_environment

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
    for module in gpus, tensorflow_environment:
        monkeypatch.setattr(module, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(gpus, "sys", SimpleNamespace(executable=python, stderr=sys.stderr))
    monkeypatch.setattr(gpus, "time", SimpleNamespace(sleep=lambda _: 1 / 0))  # shows a wait
    return SimpleNamespace(
        python=python,
        answer=lambda body: script(python, f"echo >> '{calls}'\n{body}"),
        calls=lambda: len(calls.read_text()),
    )


def job(folder, method="deeptoppush", jobs_per_gpu=1):
    place = {"device": "auto", "records": str(folder), "jobs_per_gpu": jobs_per_gpu}
    return SimpleNamespace(kind="run", settings={"dataset": "svhn", "method": method}, place=place)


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
    machine.answer("""echo '{"problem": "no kernel image"}'""")
    with gpus.cards(job(tmp_path), 3) as processes:
        assert processes == 3
    assert not (tmp_path / ".gpus").exists()
