"""./run for real: its own processes, venv and pip, on pins of tiny local packages."""

import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def write_wheel(folder, name, version):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"version = {version!r}")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "it's a checkout"
    shutil.copytree(ROOT / "envs", root / "envs")
    (root / "dtp").mkdir()
    shutil.copy(ROOT / "run", root)
    (root / "dtp/cli.py").write_text("import sys\ndef main(): print(sys.argv); return 7")
    (root / "envs/pins.txt").write_text("tiny==1\n")
    (root / "envs/main.txt").write_text("-c pins.txt\ntiny\n")
    (root / "envs/tensorflow.txt").write_text("")
    write_wheel(tmp_path, "tiny", "1")
    write_wheel(tmp_path, "tensorflow_constrained_optimization", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("DTP_PYTHON", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    return root


def start(root, *command):
    return subprocess.Popen(
        [root / "run", *command],
        cwd=root.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process):
    output, errors = process.communicate(timeout=120)
    return process.returncode, output, errors


@pytest.mark.slow
def test_a_killed_build_is_made_afresh_and_only_once(checkout):
    version = ("python", "-c", "import tiny; print(tiny.version)")
    with start(checkout, *version) as killed:
        assert any("Looking in links" in line for line in killed.stderr)
        os.killpg(killed.pid, signal.SIGKILL)
    debris = checkout / ".venv/half-a-package"
    debris.touch()

    both = [finish(process) for process in [start(checkout, *version) for _ in range(2)]]
    assert [result[:2] for result in both] == [(0, "1\n")] * 2
    messages = "".join(errors for _, _, errors in both)
    assert messages.count("Successfully installed tiny-1") == 1
    assert "without TensorFlow" not in messages
    assert not debris.exists()
    assert any(checkout.glob(".venv/lib/*/site-packages/__pycache__/tiny.*"))
    assert finish(start(checkout, "dtp", "a b", "$c")) == (7, "['dtp', 'a b', '$c']\n", "")

    (checkout / "envs/tensorflow.txt").write_text("./no-such-tensorflow.whl\n")
    status, output, errors = finish(start(checkout, *version))
    assert (status, output) == (0, "1\n")
    assert "no-such-tensorflow" in errors
    assert "./run --rebuild" in errors


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [([], 2, "usage: ./run"), (["no-such-command"], 127, "cannot run 'no-such-command'")],
)
def test_a_bad_command_gets_advice(checkout, monkeypatch, command, status, message):
    monkeypatch.setenv("DTP_PYTHON", sys.executable)
    result = finish(start(checkout, *command))
    assert result[0] == status
    assert message in result[2]
    assert not (checkout / ".venv").exists()


def test_without_python_the_remedy_is_named(checkout, tmp_path, monkeypatch):
    for tool in ("dirname", "cat"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, errors = finish(start(checkout, "true"))
    assert status == 1
    assert "Python 3.11 to 3.13" in errors
