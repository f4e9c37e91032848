"""When the builder builds or does nothing, with venv and pip replaced."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from envs import environment
from envs.environment import SetupError, ensure, installed_at, python_path

WHOLE_BUILD = ["venv", "install main.txt", "install tensorflow.txt", "install tfco.txt", "import"]
UNINSTALL = "uninstall tensorflow-constrained-optimization"


@pytest.fixture
def builder(tmp_path, monkeypatch):
    state = SimpleNamespace(steps=[], failures={}, pins=tmp_path / "envs/pins.txt", locks=[])

    def run(command, pass_fds, **_):
        venv = environment.VENV
        if "compileall" in command:
            return
        if "venv" in command:
            shutil.rmtree(venv, ignore_errors=True)
            (venv / "lib/python3/site-packages/pip.dist-info").mkdir(parents=True)
            (venv / "bin").mkdir()
            (venv / "bin/python").symlink_to(sys.executable)
        pip = f"{command[4]} {Path(command[-1]).name}" if "pip" in command else "import"
        state.steps.append("venv" if "venv" in command else pip)
        if failure := state.failures.get(state.steps[-1]):
            state.locks += map(os.dup, pass_fds) if failure is SystemExit else []
            raise failure

    shutil.copytree(environment.ROOT / "envs", tmp_path / "envs")
    monkeypatch.delenv("DTP_PYTHON", raising=False)
    monkeypatch.setattr(environment, "ROOT", tmp_path)
    monkeypatch.setattr(environment, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(subprocess, "run", run)
    return state


def test_only_the_first_use_builds(builder, tmp_path):
    assert (python_path(), installed_at(), builder.steps) == (tmp_path / ".venv/bin/python", 0, [])
    assert ensure() == ensure() == python_path()
    assert builder.steps == WHOLE_BUILD
    assert installed_at() > 0


@pytest.mark.parametrize(
    ("old", "new", "builds"),
    [("# The version", "# A comment", 1), ("\nsix==1.", "\nsix==9.", 2), ("\nsix", "\n#six", 2)],
)
def test_an_edited_pin_builds_again_and_a_comment_does_not(builder, old, new, builds):
    ensure()
    pins = builder.pins.read_text()
    assert old in pins
    builder.pins.write_text(pins.replace(old, new))
    ensure()
    assert builder.steps == WHOLE_BUILD * builds


@pytest.mark.parametrize("damage", ["python", "moved"])
def test_a_broken_environment_is_made_afresh(builder, tmp_path, monkeypatch, damage):
    python = ensure()
    if damage == "python":
        python.unlink()
        python.symlink_to(tmp_path / "uninstalled")
    else:
        monkeypatch.setattr(environment, "VENV", environment.VENV.rename(tmp_path / "elsewhere"))
    ensure()
    assert builder.steps == WHOLE_BUILD * 2


@pytest.mark.parametrize(
    ("step", "failure", "raised"),
    [
        ("install main.txt", subprocess.CalledProcessError(1, "pip"), SetupError),
        ("install tensorflow.txt", KeyboardInterrupt, KeyboardInterrupt),
    ],
)
def test_an_unfinished_build_is_tried_again(builder, step, failure, raised):
    builder.failures[step] = failure
    with pytest.raises(raised):
        ensure()
    builder.failures.clear()
    builder.steps.clear()
    ensure()
    assert builder.steps == WHOLE_BUILD


@pytest.mark.parametrize("step", ["install tensorflow.txt", "import"])
def test_tfco_is_left_out_until_a_rebuild_if_tensorflow_fails(builder, capsys, step):
    builder.failures[step] = subprocess.CalledProcessError(1, "pip")
    assert ensure() == ensure()
    assert builder.steps == [*WHOLE_BUILD[: WHOLE_BUILD.index(step) + 1], UNINSTALL]
    assert "./run --rebuild" in capsys.readouterr().err
    builder.failures.clear()
    builder.steps.clear()
    ensure(rebuild=True)
    assert builder.steps == WHOLE_BUILD


def test_a_given_python_serves_every_job_and_nothing_is_built(builder, monkeypatch):
    monkeypatch.setenv("DTP_PYTHON", sys.executable)
    assert ensure() == python_path() == Path(sys.executable)
    with pytest.raises(SetupError, match="DTP_PYTHON is set"):
        ensure(rebuild=True)
    monkeypatch.setenv("DTP_PYTHON", "/no/such/python")
    with pytest.raises(SetupError, match="/no/such/python, which is not a program"):
        ensure()
    assert builder.steps == []


def test_a_folder_that_cannot_be_written_gets_advice(builder, tmp_path):
    (tmp_path / ".venv.lock").mkdir()
    with pytest.raises(SetupError, match="may write there"):
        ensure()


def test_an_intel_mac_is_refused_before_any_work(builder, monkeypatch):
    monkeypatch.setattr(environment.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(environment.platform, "machine", lambda: "x86_64")
    with pytest.raises(SetupError, match="Apple-silicon"):
        ensure()
    assert builder.steps == []


def test_a_python_that_is_too_new_hands_over_to_one_that_is_served(tmp_path, monkeypatch):
    # The second is like pyenv's shim of a version that is not active.
    for name, status in ("python3", 1), ("python3.13", 127), ("served", 0):
        (tmp_path / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3"))
    with pytest.raises(SetupError, match=r"3\.11 to 3\.13.*Install one"):
        environment._base_python()
    (tmp_path / "python3.12").symlink_to(tmp_path / "served")
    assert environment._base_python() == tmp_path / "served"


def test_a_step_that_outlives_the_builder_keeps_the_lock(builder, tmp_path):
    builder.failures["install main.txt"] = SystemExit
    with pytest.raises(SystemExit):
        ensure()
    with (tmp_path / ".venv.lock").open("a") as lock:
        with pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(*builder.locks)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
