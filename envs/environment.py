"""The jobs' Python: the one that DTP_PYTHON names, or else that of .venv, built from the pins.

A build writes its stamp last, so one that was interrupted is made afresh.
"""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PLATFORMS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")}

_IS_SUPPORTED = "import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))"
_DRIVER_FILES = ("/proc/driver/nvidia/version", "/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1")
_RARELY_IMPORTED = r"/tests/|/torch/testing/|/transformers/models/(?!auto/|resnet/)"

USAGE = """\
usage: ./run [--rebuild] COMMAND [ARGUMENT...]

Runs COMMAND in the pinned environment, .venv, which is built first if it needs to be.

  ./run snakemake --cores all --config preset=smoke    the whole pipeline, on tiny data
  ./run pytest                                         the tests
  ./run dtp --help                                     the command for your own data
  ./run --rebuild                                      build afresh, and try again what failed
"""


class SetupError(RuntimeError):
    """The environment cannot be built. The message gives the cause and the remedy."""


def say(message: str) -> None:
    print(f"set-up: {message}", file=sys.stderr, flush=True)


def has_nvidia_driver() -> bool:
    return any(Path(name).exists() for name in _DRIVER_FILES)


def python_path() -> Path:
    """The interpreter for jobs, whether or not it has been built."""
    given = os.environ.get("DTP_PYTHON")
    # Not resolved: the link in a virtual environment's bin/ is what selects that environment.
    return Path(shutil.which(given) or given).absolute() if given else VENV / "bin" / "python"


def installed_at() -> float:
    """When packages last came or went in the jobs' environment, also one that is the user's."""
    folders = python_path().parent.parent.glob("lib/python3*/site-packages/*.dist-info")
    return max((folder.stat().st_mtime for folder in folders), default=0.0)


def ensure(*, rebuild: bool = False) -> Path:
    """Build the environment if it needs that, and return its interpreter."""
    python = python_path()
    if os.environ.get("DTP_PYTHON"):
        if rebuild:
            raise SetupError("DTP_PYTHON is set, so nothing is built. Unset it to rebuild .venv.")
        if not shutil.which(python):
            raise SetupError(
                f"DTP_PYTHON names {python}, which is not a program. Mend or unset it."
            )
    elif rebuild or not _is_current():
        base = _base_python()
        import fcntl  # here, so that Windows gets as far as the advice to use WSL

        try:
            with VENV.with_suffix(".lock").open("a") as lock:
                say(f"building {VENV}, or waiting for a command that does; it takes a few minutes")
                fcntl.flock(lock, fcntl.LOCK_EX)
                if rebuild or not _is_current():
                    _build(base, lock)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SetupError(
                f"Could not build {VENV}: {error}\nCheck the network, pip's index, the free disk "
                "space and that you may write there. Debian and Ubuntu also need python3-venv."
            ) from error
    return python


def _stamp() -> str:
    """A hash of the pins, and of the place, since a virtual environment cannot be moved."""
    text = "\n".join(path.read_text("utf-8") for path in sorted(ROOT.glob("envs/*.txt")))
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return hashlib.sha256(repr([str(VENV), lines]).encode()).hexdigest()


def _is_current() -> bool:
    return python_path().exists() and (VENV / f"built-{_stamp()}").exists()


def _base_python() -> Path:
    """The running Python if the pins serve it, or else the newest such one on PATH."""
    if (platform.system(), platform.machine()) not in PLATFORMS:
        raise SetupError(
            "The pinned PyTorch needs Linux, WSL on Windows, or an Apple-silicon Mac with a native "
            "Python. Elsewhere, install the packages yourself and name that Python in DTP_PYTHON."
        )
    names = (sys.executable, "python3.13", "python3.12", "python3.11", "python3")
    for python in filter(None, map(shutil.which, names)):
        if subprocess.call([python, "-I", "-c", _IS_SUPPORTED], stderr=subprocess.DEVNULL) == 0:
            return Path(python).resolve()
    raise SetupError(
        "The pins serve Python 3.11 to 3.13. Install one of those, and put it on PATH."
    )


def _build(base: Path, lock: IO[str]) -> None:
    def run(*arguments: str | Path, python: Path = VENV / "bin/python", check: bool = True) -> None:
        # Stdout belongs to the user's command. The child keeps the lock if only we are killed.
        command = [str(python), "-I", *map(str, arguments)]
        subprocess.run(command, stdout=2, pass_fds=[lock.fileno()], check=check)

    install = ("-m", "pip", "install", "--no-compile", "--no-user", "--disable-pip-version-check")
    stamp = VENV / f"built-{_stamp()}"
    for old_stamp in VENV.glob("built-*"):
        old_stamp.unlink()
    run("-m", "venv", "--clear", VENV, python=base)
    run(*install, "-r", ROOT / "envs/main.txt")
    try:
        run(*install, "-r", ROOT / "envs/tensorflow.txt")
        run(*install, "--no-deps", "-r", ROOT / "envs/tfco.txt")
        run("-c", "import tensorflow_constrained_optimization")
    except subprocess.CalledProcessError:
        run("-m", "pip", "uninstall", "--yes", "tensorflow-constrained-optimization")
        say("going on without TensorFlow, so TFCO is skipped. To try again: ./run --rebuild")
    # As pip would, but on every core. Some packages ship files that do not compile.
    run("-m", "compileall", "-qq", "-j0", "-x", _RARELY_IMPORTED, VENV / "lib", check=False)
    _link_project()
    stamp.touch()


def _link_project() -> None:
    """Make the checkout importable and add `dtp`, as an editable install would, but offline."""
    (packages,) = VENV.glob("lib/python*/site-packages")
    (packages / "deeptoppush.pth").write_text(f"{ROOT}\n", encoding="utf-8")
    start = "import sys; from dtp.cli import main; sys.argv[0] = 'dtp'; sys.exit(main())"
    command = shlex.join([str(python_path()), "-P", "-c", start])
    (VENV / "bin/dtp").write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
    (VENV / "bin/dtp").chmod(0o755)


def main(command: list[str]) -> int:
    """What ./run does once it has found a Python: build, then become the command."""
    if not command or command[0] in ("-h", "--help"):
        print(USAGE, end="", file=sys.stdout if command else sys.stderr)
        return 0 if command else 2
    if rebuild := command[0] == "--rebuild":
        command = command[1:]
    try:
        programs = ensure(rebuild=rebuild).parent
    except SetupError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted; the next command starts the build again")
        return 130
    if not command:
        return 0
    os.environ["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])
    try:
        os.execvp(command[0], command)
    except (OSError, ValueError) as error:
        say(f"cannot run {command[0]!r}: {error}. For examples: ./run --help")
        return 127
