"""When the builder builds, refreshes or does nothing, with the slow steps replaced."""

import fcntl
import os
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from envs import environment, host
from envs.environment import (
    SetupError,
    ensure,
    installed_at,
    python_path,
    rebuild,
    tensorflow_problem,
)
from envs.install import Installer

WHOLE_BUILD = ["create", "main.txt", "tensorflow.txt", "tfco.txt"]


@pytest.fixture
def builder(tmp_path, monkeypatch):
    state = SimpleNamespace(steps=[], failures={}, pins=tmp_path / "envs/pins.txt")

    class Recorder(Installer):
        def create(self, base):
            state.steps.append("create")
            shutil.rmtree(self.folder, ignore_errors=True)
            (self.folder / "lib/python3/site-packages").mkdir(parents=True)
            self.python.parent.mkdir()
            self.python.symlink_to(base)

        def install(self, requirements, *options):
            state.steps.append(requirements.name)
            if requirements.name in state.failures:
                raise state.failures[requirements.name]

        def uninstall(self, packages):
            state.steps.append(packages)

        def try_import(self, module):
            pass

        def compile_modules(self):
            pass

    shutil.copytree(environment.PINS, tmp_path / "envs")
    monkeypatch.delenv("DTP_PYTHON", raising=False)
    monkeypatch.setattr(environment, "PINS", tmp_path / "envs")
    monkeypatch.setattr(environment, "Installer", Recorder)
    monkeypatch.setattr(environment, "base_python", lambda: Path(sys.executable))
    for name, each in environment.ENVIRONMENTS.items():
        moved = replace(each, folder=tmp_path / each.folder.name)
        monkeypatch.setitem(environment.ENVIRONMENTS, name, moved)
    return state


def test_only_the_first_use_builds(builder, tmp_path):
    assert (python_path(), installed_at(), builder.steps) == (tmp_path / ".venv/bin/python", 0, [])
    assert ensure() == ensure() == python_path()
    assert builder.steps == WHOLE_BUILD
    assert installed_at() > 0
    assert tensorflow_problem() is None


@pytest.mark.parametrize(
    ("old", "new", "steps"),
    [
        ("# The version", "# A comment", []),
        ("\nsix==1.", "\nsix==9.", WHOLE_BUILD[1:]),
        ("\nsix==", "\nseven==1\nsix==", WHOLE_BUILD[1:]),
        ("\nsix==", "\n#six==", [["six"], *WHOLE_BUILD[1:]]),
    ],
)
def test_edited_pins_cost_no_more_than_they_must(builder, old, new, steps):
    ensure()
    builder.steps.clear()
    pins = builder.pins.read_text()
    assert old in pins
    builder.pins.write_text(pins.replace(old, new))
    ensure()
    assert builder.steps == steps


@pytest.mark.parametrize("damage", ["stamp", "python", "moved"])
def test_a_broken_environment_is_made_afresh(builder, tmp_path, monkeypatch, damage):
    ensure()
    main = environment.ENVIRONMENTS["main"]
    if damage == "stamp":
        main.stamp.write_text('{"format": 1, "bui')
    elif damage == "python":
        main.python.unlink()
        main.python.symlink_to(tmp_path / "uninstalled")
    else:
        moved = replace(main, folder=main.folder.rename(tmp_path / "elsewhere"))
        monkeypatch.setitem(environment.ENVIRONMENTS, "main", moved)
    ensure()
    assert builder.steps == WHOLE_BUILD * 2


@pytest.mark.parametrize(
    ("step", "failure"), [("main.txt", SetupError), ("tensorflow.txt", KeyboardInterrupt)]
)
def test_an_unfinished_build_is_tried_again(builder, step, failure):
    builder.failures[step] = failure()
    with pytest.raises(failure):
        ensure()
    assert installed_at() == 0
    builder.failures.clear()
    builder.steps.clear()
    ensure()
    assert builder.steps == WHOLE_BUILD


def test_a_failure_of_tensorflow_is_remembered_until_a_rebuild(builder):
    builder.failures = {
        "tensorflow.txt": SetupError("no wheel"),
        "tensorflow-gpu.txt": SetupError("no CUDA"),
    }
    for _ in range(2):
        assert ensure() == python_path()
        with pytest.raises(SetupError, match=r"no CUDA.*\./run --rebuild"):
            ensure("tensorflow-gpu")
    assert "no wheel" in tensorflow_problem()
    assert builder.steps.count("create") == 2

    builder.failures.clear()
    rebuild()
    assert tensorflow_problem() is None
    assert ensure("tensorflow-gpu").parents[1].name == ".venv-tensorflow-gpu"


def test_a_given_python_serves_every_job_and_nothing_is_built(builder, monkeypatch):
    monkeypatch.setenv("DTP_PYTHON", sys.executable)
    assert ensure() == ensure("tensorflow-gpu") == python_path() == Path(sys.executable)
    with pytest.raises(SetupError, match="DTP_PYTHON is set"):
        rebuild()
    monkeypatch.setenv("DTP_PYTHON", "/no/such/python")
    with pytest.raises(SetupError, match="/no/such/python, which is not a program"):
        ensure()
    assert builder.steps == []


def test_a_folder_that_cannot_be_written_gets_advice(builder, tmp_path):
    (tmp_path / ".venv.lock").mkdir()
    with pytest.raises(SetupError, match="may write there"):
        ensure()


def test_an_intel_mac_is_refused_before_any_work(builder, monkeypatch):
    monkeypatch.setattr(host.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(host.platform, "machine", lambda: "x86_64")
    with pytest.raises(SetupError, match="Apple-silicon"):
        ensure()
    assert builder.steps == []


def write_script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_python_that_is_too_new_hands_over_to_one_that_is_served(tmp_path, monkeypatch):
    write_script(tmp_path / "python3", r"printf '3.14\nCPython\n/new\n'")
    write_script(tmp_path / "python3.13", "exit 127")  # as pyenv's shim of an inactive version
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3"))
    with pytest.raises(SetupError, match=r"3\.11 to 3\.13.*Install one"):
        host.base_python()
    write_script(tmp_path / "python3.12", r"printf '3.12\nCPython\n/served\n'")
    assert host.base_python() == Path("/served")


def test_a_step_that_outlives_the_builder_keeps_the_lock(tmp_path):
    write_script(tmp_path / "bin/python", "sleep 60 >/dev/null 2>&1 & echo $!")
    with (tmp_path / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        Installer(tmp_path, tmp_path / "log", lock).try_import("anything")
    try:
        with (tmp_path / "lock").open("a") as lock, pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    finally:
        os.kill(int((tmp_path / "log").read_text()), signal.SIGKILL)
