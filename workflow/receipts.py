"""A job, and its receipt: the small file that points at its record.

A record cannot be a rule's output: its name needs the data and a search's winner, and Snakemake
deletes a job's outputs before it runs the job. So the output is a receipt, which is named after
what planning knows. A job that fails writes none, and leaves its reason in a file beside it.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from data.files.supplied import changed_since
from dtp.records.files import RECORD_FACTS, checksum, read_json, whole_facts, write_json
from envs.environment import installed_at

TIMINGS = ("timing", "batch_timing")
FAILURES = ("missing", "failed")
_installed_at = cache(installed_at)


class Key(NamedTuple):
    kind: str
    dataset: str
    method: str = ""
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Job:
    kind: str
    settings: dict[str, Any]
    code: str
    receipt: str
    needs: dict[str, "Job"] = field(default_factory=dict)  # by their kind
    #: Where and how it runs, which is no part of its name: folders, device and processes.
    place: dict[str, Any] = field(default_factory=dict)
    members: list["Job"] = field(default_factory=list)  # the timings that it runs in turns

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Job":
        needs = {kind: cls.from_dict(need) for kind, need in fields["needs"].items()}
        members = [cls.from_dict(member) for member in fields["members"]]
        return replace(cls(**fields), needs=needs, members=members)

    @property
    def key(self) -> Key:
        return Key(
            self.kind, **{k: self.settings[k] for k in Key._fields[1:] if k in self.settings}
        )

    @property
    def failure_file(self) -> Path:
        return Path(self.receipt).with_suffix(".failed")

    @property
    def force_file(self) -> Path:
        """While it exists, a record that is older than it does not count as finished."""
        return Path(self.receipt).with_suffix(".forced")


@dataclass(frozen=True)
class Receipt:
    status: str  # that of the record; without one: skipped, missing, failed or pending
    reason: str = ""
    record: Path | None = None

    @property
    def is_done(self) -> bool:
        return self.status not in ("pending", *FAILURES)

    def fingerprint(self) -> str:
        return checksum(self.record / RECORD_FACTS) if self.record else self.status + self.reason


def write_receipt(job: Job, receipt: Receipt) -> None:
    path = Path(job.receipt) if receipt.is_done else job.failure_file
    # Relative, so that the folder of results can be moved.
    record = receipt.record and os.path.relpath(receipt.record.resolve(), path.parent.resolve())
    write_json(path, {**vars(receipt), "record": record, "made_from": _made_from(job, receipt)})
    read_receipt.cache_clear()


@cache
def read_receipt(job: Job) -> Receipt:
    """How the job has ended, or `pending` if it has not, or if that no longer holds."""
    for path in Path(job.receipt), job.failure_file:
        with suppress(OSError, ValueError, KeyError, TypeError):  # absent or damaged
            found = read_json(path)
            record = (path.parent / found["record"]).resolve() if found["record"] else None
            status = whole_facts(record)["status"] if record else found["status"]
            receipt = Receipt(status, found["reason"], record)
            downloads = Path(job.place["resources"], "downloads", job.settings["dataset"])
            has_new_files = job.kind == "dataset" and changed_since(downloads, path)
            if found["made_from"] == _made_from(job, receipt) and not has_new_files:
                return receipt
    failed = (need for need in map(read_receipt, job.needs.values()) if need.status in FAILURES)
    return next(failed, Receipt("pending"))


def _made_from(job: Job, receipt: Receipt) -> list[str | float]:
    others = [read_receipt(other).fingerprint() for other in (*job.needs.values(), *job.members)]
    # New packages may bring TensorFlow or the GPU. If they don't, the job finds its record.
    heeds_packages = receipt.status == "skipped" or job.kind in TIMINGS
    return [*others, _installed_at() if heeds_packages else 0]
