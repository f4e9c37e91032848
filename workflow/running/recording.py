"""Make a record once: lock its folder, measure unless it is finished, and add its provenance."""

import platform
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from subprocess import DEVNULL, CalledProcessError, check_output
from typing import Any

from dtp.records import records
from dtp.records.files import (
    RECORD_STARTED,
    DamagedError,
    finished_metadata,
    locked,
    read_json,
    read_verified_metadata,
    write_json,
)
from dtp.trainer.checkpoints import CHECKPOINT, load_checkpoint
from dtp.trainer.progress import say
from workflow.identity import ROOT, digest

RecordKey = Mapping[str, Any]
_WAITING = "another process is making this record; waiting for it"
_PACKAGES = (
    *("numpy", "torch", "highspy", "ap-perf", "scikit-learn", "transformers"),
    *("tensorflow", "tensorflow-cpu", "tensorflow-constrained-optimization"),
)
_MODULES = {"scikit-learn": "sklearn", "tensorflow-cpu": "tensorflow"}
_version = cache(version)


@dataclass(frozen=True)
class Outcome:
    """What a measurement hands back to be recorded."""

    facts: dict[str, Any]
    status: str = "ok"
    scores: records.Arrays | None = None
    weights: records.Arrays | None = None


def record(folder: Path, key: RecordKey, measure: Callable[[], Outcome]) -> None:
    record_all({folder: key}, lambda due: [(folder, measure())])


def record_all(
    keys: Mapping[Path, RecordKey], measure: Callable[[list[Path]], Iterable[tuple[Path, Outcome]]]
) -> None:
    """`measure` is given the folders that are not finished, and each outcome is stored at once."""
    with ExitStack() as held:
        for folder in sorted(keys):  # in one order, so that no two jobs wait for each other
            on_wait = partial(say, keys[folder]["settings"], _WAITING)
            held.enter_context(locked(folder / ".lock", on_wait))
        due = [folder for folder, key in keys.items() if not _is_finished(folder, key)]
        started = {folder: _start(folder, keys[folder]) for folder in due}
        began_at = _commit()  # now, while the code on disk is the code that runs
        for folder, outcome in measure(due) if due else ():
            provenance = {"commit": began_at, "packages": _imported_packages()}
            metadata = {**started[folder], "status": outcome.status, **provenance, **outcome.facts}
            records.write_record(folder, metadata, outcome.scores, outcome.weights)
            (folder / CHECKPOINT).unlink(missing_ok=True)
            (folder / RECORD_STARTED).unlink()


def outdate(folder: Path) -> None:
    """Have a finished record made again. It stays as it is until the new one is whole."""
    if finished_metadata(folder):
        write_json(folder / RECORD_STARTED, {})


def started_as(folder: Path) -> dict[str, Any]:
    """The key of the run that the folder's checkpoint belongs to. Older releases left none."""
    return dict(read_json(path)) if (path := folder / RECORD_STARTED).exists() else {}


def _is_finished(folder: Path, key: RecordKey) -> bool:
    records.finish_writing(folder)
    try:
        if records.is_finished(folder) and not _has_key(read_verified_metadata(folder), key):
            raise ValueError(f"{folder} holds another run's record; choose another folder")
    except DamagedError:
        say(key["settings"], f"the record {folder} is damaged, and is made again")
    return bool(finished_metadata(folder))


def _start(folder: Path, key: RecordKey) -> RecordKey:
    """Go on only from this run's own checkpoint, and only if it is whole."""
    if (checkpoint := folder / CHECKPOINT).exists():
        if not _has_key(started := started_as(folder), key):
            raise ValueError(
                f"{folder} holds another run's checkpoint; choose another folder. If only the "
                "code has changed, --touch takes the checkpoint over"
            )
        try:
            load_checkpoint(checkpoint)
            return started
        except DamagedError:
            say(key["settings"], f"{checkpoint} is damaged, so the run starts anew")
            checkpoint.unlink()
    write_json(folder / RECORD_STARTED, key)
    return key


def _has_key(metadata: Mapping[str, Any], key: RecordKey) -> bool:
    return digest({name: metadata.get(name) for name in key}) == digest(key)


def _commit() -> str | None:
    command = [
        "git",
        "--git-dir=.git",
        "describe",
        "--always",
        "--dirty",
        "--abbrev=40",
        "--exclude=*",
    ]
    with suppress(OSError, CalledProcessError):  # it is no checkout
        return check_output(command, cwd=ROOT, text=True, stderr=DEVNULL).strip()
    return None


def _imported_packages() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        if _MODULES.get(package, package.replace("-", "_")) in sys.modules:
            with suppress(PackageNotFoundError):
                versions[package] = _version(package)
    return versions
