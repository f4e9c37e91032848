"""Where the jobs' Python is, and when its environment has to be built.

A build writes its stamp last. An environment without one was interrupted, may hold half a
package, and is made afresh.
"""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

from dtp.records.files import read_versioned, write_json
from envs.errors import SetupError
from envs.host import base_python, check_platform, has_nvidia_driver
from envs.install import Installer, say

__all__ = [
    "SetupError",
    "ensure",
    "has_nvidia_driver",
    "installed_at",
    "python_path",
    "rebuild",
    "tensorflow_problem",
]

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "envs"
STAMP_FORMAT = 1


@dataclass(frozen=True)
class Environment:
    folder: Path
    required: str | None  # the requirements without which nothing runs
    tensorflow: str  # those of TFCO, which may fail to install

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def stamp(self) -> Path:
        return self.folder / "stamp.json"

    def requirements(self) -> list[str]:
        names = filter(None, ["pins.txt", self.required, self.tensorflow, "tfco.txt"])
        lines = [line for name in names for line in (PINS / name).read_text("utf-8").splitlines()]
        return sorted({line.partition("#")[0].strip() for line in lines} - {""})

    def location(self) -> list[str]:
        """A moved checkout or a replaced Python leaves a virtual environment broken."""
        return [str(self.folder), str(self.python.resolve()) if self.python.exists() else ""]


@dataclass(frozen=True)
class Stamp:
    requirements: list[str]
    location: list[str]
    finished: float
    tensorflow_problem: str | None


ENVIRONMENTS = {
    "main": Environment(ROOT / ".venv", "main.txt", "tensorflow.txt"),
    "tensorflow-gpu": Environment(ROOT / ".venv-tensorflow-gpu", None, "tensorflow-gpu.txt"),
}


def python_path(name: str = "main") -> Path:
    """The interpreter for jobs, whether or not it has been built."""
    environment = ENVIRONMENTS[name]
    return _given_python() or environment.python


def ensure(name: str = "main") -> Path:
    """Build or refresh an environment if it needs that, and return its interpreter."""
    environment = ENVIRONMENTS[name]
    if given := _given_python():
        if not shutil.which(given):
            raise SetupError(
                f"DTP_PYTHON names {given}, which is not a program. Set it to a Python "
                "interpreter, or unset it to use the pinned environment."
            )
        return given
    stamp = _current_stamp(environment)
    if stamp is None:
        with _building(environment) as installer:
            stamp = _current_stamp(environment) or _build(environment, installer)
    if stamp.tensorflow_problem and not environment.required:
        raise SetupError(stamp.tensorflow_problem)
    return environment.python


def rebuild() -> None:
    """Build the main environment afresh, and let the others be built again when next needed."""
    if _given_python():
        raise SetupError("DTP_PYTHON is set, so nothing is built. Unset it to rebuild .venv.")
    for environment in ENVIRONMENTS.values():
        if environment.stamp.exists():
            with _building(environment):
                environment.stamp.unlink(missing_ok=True)
    ensure()


def installed_at() -> float:
    """When packages last came or went in the jobs' environment, also one that is the user's."""
    folders = python_path().parent.parent.glob("lib/python3*/site-packages/*.dist-info")
    stamp = _main_stamp()
    return max([stamp.finished if stamp else 0.0, *(folder.stat().st_mtime for folder in folders)])


def tensorflow_problem() -> str | None:
    """Why the main environment has no TensorFlow, if its build could not install it."""
    stamp = _main_stamp()
    return stamp.tensorflow_problem if stamp else None


def _given_python() -> Path | None:
    given = os.environ.get("DTP_PYTHON")
    # Not resolved: the link in a virtual environment's bin/ is what selects that environment.
    return Path(shutil.which(given) or given).absolute() if given else None


def _main_stamp() -> Stamp | None:
    return None if _given_python() else _read_stamp(ENVIRONMENTS["main"])


def _read_stamp(environment: Environment) -> Stamp | None:
    try:
        return Stamp(**read_versioned(environment.stamp, STAMP_FORMAT)["build"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _current_stamp(environment: Environment) -> Stamp | None:
    stamp = _read_stamp(environment)
    wanted = (environment.requirements(), environment.location())
    return stamp if stamp and (stamp.requirements, stamp.location) == wanted else None


@contextmanager
def _building(environment: Environment) -> Iterator[Installer]:
    check_platform()
    folder = environment.folder
    try:
        with folder.with_name(f"{folder.name}.lock").open("a") as lock:
            _acquire(lock, folder)
            yield Installer(folder, folder.with_name(f"{folder.name}.log"), lock)
    except OSError as error:
        raise SetupError(
            f"Could not build {folder}: {error}. Check that you may write there and that the "
            "disk has room, or set DTP_PYTHON to an interpreter that has the packages."
        ) from error


def _acquire(lock: TextIO, folder: Path) -> None:
    import fcntl  # here, so that Windows gets as far as the advice to use WSL

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say(f"waiting for another command that is building {folder}")
        fcntl.flock(lock, fcntl.LOCK_EX)


def _build(environment: Environment, installer: Installer) -> Stamp:
    requirements = environment.requirements()
    dropped = _dropped_packages(environment, requirements)
    base = base_python() if dropped is None else None
    environment.stamp.unlink(missing_ok=True)
    installer.log.unlink(missing_ok=True)
    if base:
        say(f"building {environment.folder} with {base}; this takes a few minutes, once")
        installer.create(base)
    else:
        say(f"refreshing {environment.folder}, since the pins have changed")
    if dropped:
        installer.uninstall(dropped)  # first, since another package may need one back
    if environment.required:
        installer.install(PINS / environment.required)
    problem = _install_tensorflow(environment, installer)
    installer.compile_modules()
    installer.link_project(ROOT)
    stamp = Stamp(requirements, environment.location(), time.time(), problem)
    write_json(environment.stamp, {"format": STAMP_FORMAT, "build": asdict(stamp)})
    return stamp


def _dropped_packages(environment: Environment, requirements: list[str]) -> list[str] | None:
    """What the pins no longer name; or None, if the environment cannot be refreshed in place."""

    def packages(lines: list[str]) -> set[str]:
        return {re.sub(r"==[\w.+!]+", "", line, count=1) for line in lines}

    stamp = _read_stamp(environment)
    if stamp is None or stamp.tensorflow_problem or stamp.location != environment.location():
        return None
    dropped = sorted(packages(stamp.requirements) - packages(requirements))
    # A line with extras or a marker does not say by itself what it installed.
    return dropped if all(re.fullmatch(r"[\w.-]+", line) for line in dropped) else None


def _install_tensorflow(environment: Environment, installer: Installer) -> str | None:
    try:
        installer.install(PINS / environment.tensorflow)
        installer.install(PINS / "tfco.txt", "--no-deps")
        installer.try_import("tensorflow_constrained_optimization")
    except SetupError as error:
        problem = f"{error} To try again: ./run --rebuild"
        say(f"{problem}\nGoing on without TensorFlow in {environment.folder}.")
        return problem
    return None
