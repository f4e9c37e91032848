"""Make a record once: lock its folder, measure unless it is finished, and add its provenance."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from dtp import records
from dtp.files import DamagedError, locked, remove_partial_files, whole_facts, write_text
from dtp.trainer.checkpoints import FIRST_RELEASE_CODE, RUN_NAME, run_of_checkpoint
from workflow.identity import ROOT, digest
from workflow.running.outcome import CHECKPOINT, Outcome
from workflow.running.progress import say

# By module, the distributions that may provide it.
_PACKAGES = {
    "numpy": ("numpy",),
    "torch": ("torch",),
    "tensorflow": ("tensorflow", "tensorflow-cpu"),
    "tensorflow_constrained_optimization": ("tensorflow-constrained-optimization",),
    "highspy": ("highspy",),
    "ap_perf": ("ap-perf",),
    "sklearn": ("scikit-learn",),
    "transformers": ("transformers",),
}
ACCEPTED = "accepted"  # in place of a record, this file names one that other code made
_FORCED_AT = "DTP_FORCED_AT"  # in the environment, so that a job's child processes see it too


def identity(
    kind: str, settings: Mapping[str, Any], data: Mapping[str, Any], code: str
) -> dict[str, Any]:
    """All that a record is named after. `data` are the facts of the prepared dataset."""
    named = {"data_hash": data["hash"], "code_hash": code, "caveat": data["caveat"]}
    return {"kind": kind, "settings": dict(settings), **named}


def remake_what_is_older(marker: Path) -> None:
    if marker.exists():
        os.environ[_FORCED_AT] = str(marker.stat().st_mtime_ns)


def finished_record(folder: Path) -> Path | None:
    """The whole record that the folder holds, or else the one that was accepted in its place."""
    if not records.is_finished(folder) and (folder / ACCEPTED).exists():
        folder = folder.with_name((folder / ACCEPTED).read_text(encoding="utf-8"))
    with suppress(FileNotFoundError, DamagedError):
        whole_facts(folder)
        if (folder / records.FACTS).stat().st_mtime_ns >= int(os.environ.get(_FORCED_AT, "0")):
            return folder
    return None


def record(folder: Path, name: Mapping[str, Any], measure: Callable[[], Outcome]) -> None:
    waiting = "another process is making this record; waiting for it"
    with locked(folder / ".lock", lambda: say(name["settings"], waiting)):
        records.finish_writing(folder)
        try:
            if records.is_finished(folder):
                if digest({key: records.read_facts(folder)[key] for key in name}) != digest(name):
                    raise ValueError(f"{folder} holds another run's record; choose another folder")
                whole_facts(folder)
        except DamagedError:
            say(name["settings"], f"the record {folder} is damaged, and is made again")
        if finished_record(folder) == folder:
            return
        _claim(folder, name)
        remove_partial_files(folder)
        commit = _commit()  # now, while the code on disk is the code that runs
        outcome = measure()
        provenance = {"commit": commit, "packages": _packages()}
        facts = {**name, "status": outcome.status, **provenance, **outcome.facts}
        records.write_record(folder, facts, outcome.scores, outcome.weights)
        (folder / CHECKPOINT).unlink(missing_ok=True)


def _claim(folder: Path, name: Mapping[str, Any]) -> None:
    """Go on only from this run's own checkpoint, and only if it is whole."""
    checkpoint = folder / CHECKPOINT
    try:
        if checkpoint.exists():
            # The first release named the run beside the checkpoint, by the hash of its own code.
            owners = {run_of_checkpoint(checkpoint)} - {""} or {
                marker.name.removeprefix(".for-") for marker in folder.glob(".for-*")
            }
            codes = name["code_hash"], *FIRST_RELEASE_CODE
            if owners - {digest({**name, "code_hash": code}) for code in codes}:
                raise ValueError(f"{folder} holds another run's checkpoint; choose another folder")
    except DamagedError:
        say(name["settings"], f"{checkpoint} is damaged, so the run starts anew")
        checkpoint.unlink()
    write_text(folder / RUN_NAME, digest(name))


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        done = subprocess.run([*command, "--exclude=*"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()


def _packages() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for module in filter(sys.modules.__contains__, _PACKAGES):
        for distribution in _PACKAGES[module]:
            with suppress(metadata.PackageNotFoundError):
                versions[distribution] = metadata.version(distribution)
    return versions
