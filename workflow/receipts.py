"""A job, and how it has ended.

A job's record is found by its name, which is a hash of its settings, data and code. Where planning
cannot work out that name, or there is no record, a receipt in records/receipts/ says how it ended.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from data.files.supplied import changed_since
from data.order import with_class_caveat
from dtp.records.bundles import is_bundled
from dtp.records.files import RECORD_FACTS, checksum, finished_metadata, read_json, write_json
from envs.environment import installed_at
from workflow.identity import digest, record_key
from workflow.methods import METHODS
from workflow.settings import method_name

TIMINGS = ("timing", "batch_timing")
FAILURES = ("missing", "failed")
_installed_at = cache(installed_at)


class Key(NamedTuple):
    kind: str
    dataset: str
    method: str = ""
    seed: int = 0
    positive: int | None = None  # the class against the rest, unless it is the usual task


@dataclass(frozen=True, eq=False)
class Job:
    key: Key
    name: str  # a hash of its settings and code, which names its receipt
    settings: dict[str, Any]
    code: str
    needs: dict[str, "Job"]  # by their kind
    place: dict[str, Any]  # where and how it runs: folders, device and processes

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Job":
        if "method_file" in fields["settings"]:
            method_name(fields["settings"]["method_file"])
        needs = {kind: cls.from_dict(need) for kind, need in fields["needs"].items()}
        return replace(cls(**fields), key=Key(*fields["key"]), needs=needs)

    @property
    def kind(self) -> str:
        return self.key.kind

    @property
    def trains(self) -> bool:
        return bool(self.key.method) and METHODS[self.key.method].framework != "none"

    @property
    def processes(self) -> int:
        return int(self.place["processes"]) if self.kind == "run" and self.trains else 1

    @property
    def records(self) -> Path:
        return Path(self.place["results"], "records")

    @property
    def receipt(self) -> Path:
        return self.records / "receipts" / f"{self.name}.json"


@dataclass(frozen=True)
class Receipt:
    status: str  # that of the record; without one: skipped, missing, failed or pending
    reason: str = ""
    record: Path | None = None
    other_code: bool = False  # other code than the job's made the record, or began it
    metadata: dict[str, Any] = field(default_factory=dict)  # of the record

    @property
    def is_done(self) -> bool:
        return self.status not in ("pending", *FAILURES)

    @cached_property
    def fingerprint(self) -> str:
        if self.record and is_bundled(self.record):  # a published entry is never replaced
            return self.record.name
        return checksum(self.record / RECORD_FACTS) if self.record else self.status + self.reason


@cache
def read_receipt(job: Job) -> Receipt:
    """How the job has ended, or `pending` if it has not, or if that no longer holds."""
    if obstacle := obstacle_to(job):
        return obstacle
    is_named = job.needs and not is_forced(job)
    own = _of_record(job.records / digest(key_of(job))) if is_named else None
    return own or _as_stored(job) or Receipt("pending")


def obstacle_to(job: Job) -> Receipt | None:
    """A job that lacks what it needs ends as that did."""
    for kind, need in job.needs.items():
        if not (receipt := read_receipt(need)).record:
            return receipt
        if kind == "run" and receipt.status != "ok":
            return Receipt("skipped", f"The run that it looks into {receipt.status}.")
    return None


def key_of(job: Job) -> dict[str, Any]:
    """The key of its record. That needs no data, only the records of the jobs that it needs."""
    needs = {kind: read_receipt(need) for kind, need in job.needs.items()}
    settings = job.settings | (needs["search"].metadata["winner"] if "search" in needs else {})
    if (run := needs.get("run")) and run.record:
        if job.kind == "bias":  # it is that of the run itself; probes only start from its weights
            settings |= run.metadata["settings"]
        settings["run"] = run.record.name
        if weights := run.metadata.get("checksums", {}).get("weights.safetensors"):
            settings["weights"] = weights  # a run that is trained again keeps its name
    data_hash, caveat = (needs["dataset"].metadata[name] for name in ("data_hash", "caveat"))
    if job.key.positive is not None:
        caveat = with_class_caveat(caveat, job.key.positive)
    return record_key(job.kind, settings, {"hash": data_hash, "caveat": caveat}, job.code)


def write_receipt(job: Job, receipt: Receipt) -> None:
    fields = {"status": receipt.status, "reason": receipt.reason, "other_code": receipt.other_code}
    fields["record"] = receipt.record.name if receipt.record else ""
    fields["forced"] = is_forced(job) and not receipt.is_done
    write_json(job.receipt, fields | _basis(job, receipt.status))
    read_receipt.cache_clear()


def force(job: Job) -> None:
    """The job is due until it has started again, whatever record it has."""
    write_json(job.receipt, {"forced": True})


def is_forced(job: Job) -> bool:
    return bool(_stored(job).get("forced"))


def forget(job: Job) -> None:
    with suppress(FileNotFoundError):
        job.receipt.unlink()
        read_receipt.cache_clear()


def _stored(job: Job) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):  # absent or damaged
        return dict(read_json(job.receipt))
    return {}


def _as_stored(job: Job) -> Receipt | None:
    stored, downloads = _stored(job), Path(job.place["resources"], "downloads", job.key.dataset)
    basis = _basis(job, stored.get("status"))
    if job.place["partial"]:  # a copy of the records counts, wherever it was made
        del basis["place"]
    elif stored and job.kind == "dataset" and changed_since(downloads, job.receipt):
        return None
    if not basis.items() <= stored.items():
        return None
    if stored["record"]:
        return _of_record(job.records / stored["record"], stored["other_code"])
    return Receipt(stored["status"], stored["reason"])


def _of_record(folder: Path, other_code: bool = False) -> Receipt | None:
    if metadata := finished_metadata(folder):
        other_code = other_code or "begun_by" in metadata
        return Receipt(metadata["status"], "", folder.absolute(), other_code, metadata)
    return None


def _basis(job: Job, status: str | None) -> dict[str, str]:
    """What a receipt rests on: the key of the job's record, and what the job found where it ran."""
    place: list[Any] = [job.settings, job.place["resources"]] if job.kind == "dataset" else []
    if status == "skipped" or job.kind in TIMINGS:  # new packages may bring TensorFlow, or the GPU
        place += [job.place["device"], _installed_at()]
    return {"key": digest(job.needs and key_of(job)), "place": digest(place)}
