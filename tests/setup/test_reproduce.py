"""What `dtp reproduce` starts. .ci/wheel runs it for real, from an installed wheel."""

import os
import shlex
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import dtp
from dtp.cli import reproduce

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def execve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execve", Mock())
    return os.execve


def test_jobs_use_this_python_and_caches_stay_in_the_current_folder(execve, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/elsewhere")
    reproduce.main(["--cores", "all", "--config", "preset=smoke"])
    _, command, variables = execve.call_args.args
    assert command[:4] == [sys.executable, "-P", "-m", "snakemake"]
    assert command[5:] == [str(ROOT / "Snakefile"), "--cores", "all", "--config", "preset=smoke"]
    assert variables["DTP_PYTHON"] == sys.executable
    assert Path(variables["XDG_CACHE_HOME"]).is_relative_to(tmp_path)


def test_the_bundled_profile_is_found_unless_the_user_has_one(execve, tmp_path):
    arguments = [
        "--profile",
        "profiles/slurm",
        "--profile=profiles/slurm",
        "results=profiles/slurm",
    ]
    reproduce.main(arguments)
    bundled = ROOT / "profiles/slurm"
    assert execve.call_args.args[1][-3:] == [str(bundled), f"--profile={bundled}", arguments[-1]]
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    reproduce.main(arguments)
    assert execve.call_args.args[1][-4:] == arguments


@pytest.mark.parametrize("from_wheel", [True, False])
def test_a_missing_extra_gets_its_install_command(
    execve, tmp_path, monkeypatch, capsys, from_wheel
):
    if from_wheel:
        (tmp_path / "dtp/_suite").mkdir(parents=True)
        monkeypatch.setattr(dtp, "__file__", str(tmp_path / "dtp/__init__.py"))
    monkeypatch.setitem(sys.modules, "snakemake", None)
    assert reproduce.main([]) == 2
    execve.assert_not_called()
    command = shlex.split(capsys.readouterr().err.splitlines()[-1])
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    release = f"deeptoppush[benchmark]=={dtp.__version__}"
    assert command[-1] == (release if from_wheel else f"{ROOT}[benchmark]")
