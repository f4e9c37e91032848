"""Run one job of the DAG. It ends with a receipt, or else fails with its reason in its log."""

import argparse
import json
import sys
import traceback
from pathlib import Path

from data.order import DataError, DataMissing, DataNotSupplied
from dtp.records.files import DamagedError
from dtp.trainer.progress import say
from workflow.identity import StaleCodeError, import_as_hashed
from workflow.receipts import Job, Receipt, read_receipt, write_receipt
from workflow.running.dispatch import carry_out
from workflow.running.machine import Machine, MachineError, SkipError
from workflow.running.recording import remake_what_is_older
from workflow.running.turns import run_in_turns

REPORTED = 3  # the exit status of a job that has written down why it failed

_EXPECTED = (
    ((DataNotSupplied, SkipError), "skipped"),
    (DataMissing, "missing"),
    ((DataError, DamagedError, MachineError, StaleCodeError), "failed"),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=lambda text: Job.from_dict(json.loads(text)))
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--died", type=int, metavar="STATUS", help="only note that the job died")
    arguments = parser.parse_args()
    job, log, died = arguments.job, arguments.log, arguments.died
    if died == REPORTED:
        return REPORTED
    if died is None:
        import_as_hashed()
        receipt = attempt(job, arguments.threads, log)
    else:
        cause = "it was killed, perhaps for lack of memory" if died in (137, -9) else "it died"
        receipt = Receipt("failed", f"{_subject(job)}: {cause} (exit status {died}).")
    if receipt.status != "ok":
        say(job.settings, receipt.status)
        _append(log, f"{receipt.status}: {receipt.reason}\n")
    write_receipt(job, receipt)
    if receipt.is_done:
        job.force_file.unlink(missing_ok=True)
    return 0 if receipt.is_done else REPORTED


def attempt(job: Job, threads: int, log: Path) -> Receipt:
    for kind, need in zip(job.needs, map(read_receipt, job.needs.values()), strict=True):
        if need.status == "pending":
            return Receipt("failed", f"The {kind} that it needs has changed since it was planned.")
        if need.record is None and not job.members:
            return need
        if kind == "run" and need.status != "ok":
            return Receipt("skipped", f"The run that it looks into {need.status}.")
    remake_what_is_older(job.force_file)
    try:
        if job.members:
            return run_in_turns(job, log)
        return carry_out(job, Machine(job.place["device"], threads))
    except Exception as error:
        for kinds, status in _EXPECTED:
            if isinstance(error, kinds):
                return Receipt(status, str(error))
        _append(log, traceback.format_exc())
        return Receipt("failed", f"{_subject(job)}: {type(error).__name__}: {error} (see {log})")


def _append(log: Path, text: str) -> None:
    with log.open("a", encoding="utf-8") as file:
        file.write(text)


def _subject(job: Job) -> str:
    return " ".join(filter(None, [job.settings.get("method"), job.kind]))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
