"""Run the jobs of one order. Those that end without a record get a receipt with the reason."""

import gc
import os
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

_EXPECTED = (
    ((DataNotSupplied, SkipError), "skipped"),
    (DataMissing, "missing"),
    ((DataError, DamagedError, MachineError, StaleCodeError), "failed"),
)


def main(order: str, log: str, threads: str, died: str = "") -> int:
    """With `died`, the exit status of the first call, it only notes what that could not."""
    if died == str(REPORTED):
        return REPORTED
    jobs = [Job.from_dict(fields) for fields in read_json(Path(order))["jobs"]]
    if died:
        cause = "it was killed, perhaps for lack of memory" if died == "137" else "it died"
        _give_up(jobs, Receipt("failed", f"{_subject(jobs)}: {cause} (exit status {died})."), log)
    else:
        import_as_hashed()
        os.environ["DTP_COMPILED"] = str(Path(order).parents[4])  # it lasts for the command
        attempt(jobs, int(threads), log)
    for job in jobs:
        if (status := read_receipt(job).status) != "ok":
            say(job.settings, "what it needs has changed" if status == "pending" else status)
    return 0 if all(read_receipt(job).is_done for job in jobs) else REPORTED


def attempt(jobs: list[Job], threads: int, log: str) -> None:
    due = [job for job in jobs if not obstacle_to(job)]
    if all(read_receipt(job).record for job in due) or jobs[0].kind not in TIMINGS:
        due = [job for job in due if not read_receipt(job).record]
    try:
        if due:
            run_jobs(due, Machine(due[0].place["device"], threads))
    except Exception as error:
        status = next((status for kinds, status in _EXPECTED if isinstance(error, kinds)), None)
        unexpected = f"{_subject(due)}: {type(error).__name__}: {error} (see {log})"
        _give_up(due, Receipt(status or "failed", str(error) if status else unexpected), log)
    read_receipt.cache_clear()


def _give_up(jobs: list[Job], receipt: Receipt, log: str) -> None:
    cause = traceback.format_exc() if sys.exception() else receipt.reason
    Path(log).write_text(cause, encoding="utf-8")
    read_receipt.cache_clear()
    for job in [job for job in jobs if not obstacle_to(job) and not read_receipt(job).record]:
        write_receipt(job, receipt)


def _subject(jobs: list[Job]) -> str:
    return f"{', '.join(dict.fromkeys(job.key.method for job in jobs))} {jobs[0].kind}".strip()


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would spend half a second on collecting torch's objects
