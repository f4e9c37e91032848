"""Make a record once: lock its folder, measure unless it is finished, and add its provenance."""

import platform
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from data.prepared import Prepared
from dtp import records
from dtp.files import locked, remove_partial_files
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


def identity(kind: str, settings: Mapping[str, Any], data: Prepared, code: str) -> dict[str, Any]:
    """All that a record is named after."""
    return {
        "kind": kind,
        "settings": dict(settings),
        "data_hash": data.facts["hash"],
        "code_hash": code,
        "caveat": data.facts["caveat"],
    }


def record(folder: Path, name: Mapping[str, Any], measure: Callable[[], Outcome]) -> None:
    waiting = "another process is making this record; waiting for it"
    with locked(folder / ".lock", lambda: say(name["settings"], waiting)):
        if records.is_finished(folder):
            if digest({key: records.read_facts(folder)[key] for key in name}) != digest(name):
                raise ValueError(f"{folder} holds another run's record; choose another folder")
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
    """Refuse to resume from the checkpoint of other settings, in a folder that a user named."""
    claim = folder / f".for-{digest(name)}"
    if (folder / CHECKPOINT).exists() and not claim.exists() and any(folder.glob(".for-*")):
        raise ValueError(f"{folder} holds another run's checkpoint; choose another folder")
    claim.touch()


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
