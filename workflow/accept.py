"""What `--touch` does: let what other code has trained count as today's.

It reads the jobs that are due from its standard input. A record or a checkpoint is taken only for
the same settings and the same data, so a dataset that has records is prepared again first.
"""

import json
import os
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

from dtp.records.files import RECORD_STARTED, finished_metadata, locked, write_json
from dtp.trainer.checkpoints import CHECKPOINT
from dtp.trainer.progress import say
from dtp.trainer.recipe import Recipe
from workflow import receipts
from workflow.identity import ROOT, digest
from workflow.job import attempt
from workflow.methods import METHODS
from workflow.receipts import Job, Receipt
from workflow.running.dispatch import key_here
from workflow.running.recording import RecordKey, started_as

_SUBJECT = ("dataset", "method", "seed", "positive")


def accept(jobs: list[Job]) -> None:
    """The jobs come after those that they need."""
    root, accepted, resumed = jobs[0].records, 0, 0
    finished: defaultdict[tuple[Any, ...], dict[Path, RecordKey]] = defaultdict(dict)
    for folder in root.glob("*"):
        if metadata := finished_metadata(folder):
            finished[tuple(map(metadata["settings"].get, _SUBJECT))][folder] = metadata
    unfinished = [path.parent for path in root.glob(f"*/{CHECKPOINT}")]
    in_use = {name for stamp in root.parent.glob("*/drawn/*") for name in stamp.read_text().split()}
    for job in jobs:
        if receipts.is_forced(job):
            receipts.forget(job)
        if job.kind == "dataset" and any(job.key.dataset == dataset for dataset, *_ in finished):
            attempt([job], 1, os.devnull)
        if job.kind == "dataset" or receipts.obstacle_to(job) or receipts.read_receipt(job).record:
            continue
        own = root / digest(key := key_here(job))
        similar = finished[tuple(map(job.settings.get, _SUBJECT))]
        found = [folder for folder in similar if _differs_only_in_code(similar[folder], key)]
        found = [own] if own in found else [f for f in found if f.name in in_use] or found
        if not found:
            resumed += take_over(own, key, unfinished)
        elif _is_one(found):
            receipts.write_receipt(job, Receipt("ok", record=found[0], other_code=found != [own]))
            accepted += found != [own]
    said = f"Records of other code that were accepted: {accepted}. Unfinished runs: {resumed}."
    print(said, file=sys.stderr)


def take_over(folder: Path, key: RecordKey, unfinished: list[Path]) -> bool:
    """Move the checkpoint that other code saved for this run, in one of these folders, here."""
    keys = {other: started_as(other) or _key_of_older_release(other, key) for other in unfinished}
    found = [other for other, old in keys.items() if old and _differs_only_in_code(old, key)]
    if not _is_one(found) or key.items() <= keys[found[0]].items():
        return False
    with locked(found[0] / ".lock", partial(say, key["settings"], "waiting for its run to stop")):
        write_json(folder / RECORD_STARTED, {**key, "begun_by": keys[found[0]]["code_hash"]})
        with suppress(FileNotFoundError):  # it has finished meanwhile
            (found[0] / CHECKPOINT).replace(folder / CHECKPOINT)
    return True


def _is_one(folders: list[Path]) -> bool:
    if len(folders) > 1:
        print(
            f"Not accepted: different code made the same run in {' and '.join(map(str, folders))}. "
            "Delete all but the one that you want, and repeat the command.",
            file=sys.stderr,
        )
    return len(folders) == 1


def _differs_only_in_code(old: RecordKey, key: RecordKey) -> bool:
    """A setting that the older code did not have yet counts as its default."""
    today = key["settings"]
    defaults = {**asdict(Recipe()), **METHODS[today["method"]].settings}
    settings = {name: defaults[name] for name in today if name in defaults} | old["settings"]
    settings |= {name: today[name] for name in ("network_code", "in_turns_with") if name in today}
    return all(old[name] == key[name] for name in ("kind", "data_hash")) and settings == today


def _key_of_older_release(folder: Path, key: RecordKey) -> RecordKey:
    """Those left only the hash of a run's key, so try the code of every run that is known."""
    names = {marker.name.removeprefix(".for-") for marker in folder.glob(".for-*")}
    names |= {marker.read_text(encoding="utf-8") for marker in folder.glob(".run")}
    for code, *known in _known_code(folder.parent):
        settings = {name: key["settings"].get(name) for name in known}
        if digest(guess := {**key, "code_hash": code, "settings": settings}) in names:
            return guess
    return {}


@cache
def _known_code(records: Path) -> set[tuple[str, ...]]:
    """The code hash of each finished record, here or published, and the names of its settings."""
    folders = [*records.glob("*"), *ROOT.glob("published/*/records/*")]
    return {(m["code_hash"], *m["settings"]) for m in map(finished_metadata, folders) if m}


if __name__ == "__main__":
    accept([Job.from_dict(fields) for fields in json.load(sys.stdin)])
