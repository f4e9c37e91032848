"""Run the jobs of one order. Those that end without a record get a receipt with the reason."""

import argparse
import sys
import traceback
from pathlib import Path

from data.order import DataError, DataMissing, DataNotSupplied
from dtp.records.files import DamagedError, read_json
from dtp.trainer.progress import say
from workflow.identity import StaleCodeError, import_as_hashed
from workflow.receipts import TIMINGS, Job, Receipt, obstacle_to, read_receipt, write_receipt
from workflow.running.dispatch import run_jobs
from workflow.running.machine import Machine, MachineError, SkipError

REPORTED = 3  # the exit status of a job that has written down why it failed
_CHANGED = "What it needs has changed since it was planned."

_EXPECTED = (
    ((DataNotSupplied, SkipError), "skipped"),
    (DataMissing, "missing"),
    ((DataError, DamagedError, MachineError, StaleCodeError), "failed"),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("order", type=Path)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--died", type=int, metavar="STATUS", help="only note that the job died")
    arguments = parser.parse_args()
    if (died := arguments.died) == REPORTED:
        return REPORTED
    jobs = [Job.from_dict(fields) for fields in read_json(arguments.order)["jobs"]]
    if died is None:
        import_as_hashed()
        attempt(jobs, arguments.threads, arguments.log)
    else:
        cause = "it was killed, perhaps for lack of memory" if died in (137, -9) else "it died"
        _give_up(jobs, Receipt("failed", f"{_subject(jobs)}: {cause} (exit status {died})."))
    for job in jobs:
        if (receipt := read_receipt(job)).status != "ok":
            reason = _CHANGED if receipt.status == "pending" else receipt.reason
            say(job.settings, receipt.status)
            _append(arguments.log, f"{receipt.status}: {reason}\n")
    return 0 if all(read_receipt(job).is_done for job in jobs) else REPORTED


def attempt(jobs: list[Job], threads: int, log: Path) -> None:
    due = [job for job in jobs if not obstacle_to(job)]
    if all(read_receipt(job).record for job in due) or jobs[0].kind not in TIMINGS:
        due = [job for job in due if not read_receipt(job).record]
    try:
        if due:
            run_jobs(due, Machine(due[0].place["device"], threads))
    except Exception as error:
        status = next((status for kinds, status in _EXPECTED if isinstance(error, kinds)), None)
        reason = str(error)
        if status is None:
            _append(log, traceback.format_exc())
            reason = f"{_subject(due)}: {type(error).__name__}: {error} (see {log})"
        _give_up(due, Receipt(status or "failed", reason))
    read_receipt.cache_clear()


def _give_up(jobs: list[Job], receipt: Receipt) -> None:
    read_receipt.cache_clear()
    for job in [job for job in jobs if not obstacle_to(job) and not read_receipt(job).record]:
        write_receipt(job, receipt)


def _append(log: Path, text: str) -> None:
    with log.open("a", encoding="utf-8") as file:
        file.write(text)


def _subject(jobs: list[Job]) -> str:
    return f"{', '.join(dict.fromkeys(job.key.method for job in jobs))} {jobs[0].kind}".strip()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
