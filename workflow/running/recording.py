"""Make a record once: lock its folder, measure unless it is finished, and add its provenance."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtp.records import records
from dtp.records.files import DamagedError, locked, remove_partial_files, whole_facts, write_text
from dtp.trainer.checkpoints import CHECKPOINT, FIRST_RELEASE_CODE, RUN_NAME, run_of_checkpoint
from dtp.trainer.progress import say
from workflow.identity import ROOT, digest
from workflow.running.provenance import commit, imported_packages

ACCEPTED = "accepted"  # in place of a record, this file names one that other code made
_FORCED_AT = "DTP_FORCED_AT"  # in the environment, so that a job's child processes see it too


@dataclass(frozen=True)
class Outcome:
    """What a measurement hands back to be recorded."""

    facts: dict[str, Any]
    status: str = "ok"
    scores: records.Arrays | None = None
    weights: records.Arrays | None = None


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
        began_at = commit(ROOT)  # now, while the code on disk is the code that runs
        outcome = measure()
        provenance = {"commit": began_at, "packages": imported_packages()}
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
