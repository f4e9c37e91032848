"""A job, and its receipt: the small file that says how it ended, and where its record is.

A record cannot be a rule's output: its name needs the data and a search's winner, and Snakemake
deletes the outputs of a job that failed or was interrupted. A receipt is named after what planning
knows, and is written whatever happens, so the tables are always made.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dtp.files import read_json, write_json

RECORDED = ("ok", "diverged", "collapsed")
RETRIED = ("missing", "failed")  # these also make the command fail; `skipped` does neither


@dataclass(frozen=True)
class Job:
    kind: str
    settings: dict[str, Any]
    code: str
    receipt: str
    needs: dict[str, str] = field(default_factory=dict)  # receipts, by their kind
    #: Where and how it runs, which is no part of its name: folders, device and processes.
    place: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Receipt:
    status: str
    reason: str = ""
    record: Path | None = None
    prepared: Path | None = None  # of a dataset


def write_receipt(path: Path, receipt: Receipt) -> None:
    def relative(folder: Path | None) -> str | None:  # so that the output root can be moved
        return os.path.relpath(folder.resolve(), path.parent.resolve()) if folder else None

    folders = {"record": relative(receipt.record), "prepared": relative(receipt.prepared)}
    write_json(path, {"status": receipt.status, "reason": receipt.reason, **folders})


def read_receipt(path: Path) -> Receipt:
    try:
        content = read_json(path)
    except (FileNotFoundError, ValueError):
        return Receipt("pending")
    record, prepared = (
        (path.parent / content[key]).resolve() if content[key] else None
        for key in ("record", "prepared")
    )
    return Receipt(content["status"], content["reason"], record, prepared)
