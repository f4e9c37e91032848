"""Run one job of the DAG and write its receipt, however it ends."""

import argparse
import json
import sys
import traceback
from pathlib import Path

from data.order import DataError, DataMissing, DataNotSupplied
from workflow.receipts import Job, Receipt, read_receipt, write_receipt
from workflow.running.dispatch import StaleCodeError, carry_out
from workflow.running.machine import Machine, MachineError
from workflow.running.progress import say
from workflow.running.tensorflow_environment import SkipError

_EXPECTED = (
    ((DataNotSupplied, SkipError), "skipped"),
    (DataMissing, "missing"),
    ((DataError, MachineError, StaleCodeError), "failed"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=lambda text: Job(**json.loads(text)))
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--died", type=int, metavar="STATUS", help="only note that the job died")
    arguments = parser.parse_args()
    job, log = arguments.job, arguments.log
    if arguments.died is None:
        receipt = _attempt(job, arguments.threads, log)
    else:
        cause = "it was killed, perhaps for lack of memory" if arguments.died == 137 else "it died"
        receipt = Receipt("failed", f"{_subject(job)}: {cause} (exit status {arguments.died}).")
    if receipt.status != "ok":
        say(job.settings, receipt.status)
    write_receipt(Path(job.receipt), receipt)


def _attempt(job: Job, threads: int, log: Path) -> Receipt:
    needs = {kind: read_receipt(Path(path)) for kind, path in job.needs.items()}
    for kind, need in needs.items():
        if need.record is None:
            # `pending` here means that another command has just started that job again.
            return Receipt(need.status.replace("pending", "failed"), need.reason)
        if kind == "run" and need.status != "ok":
            return Receipt("skipped", f"The run that it looks into {need.status}.")
    try:
        return carry_out(job, needs, Machine(job.place["device"], threads))
    except Exception as error:
        for kinds, status in _EXPECTED:
            if isinstance(error, kinds):
                return Receipt(status, str(error))
        log.write_text(traceback.format_exc(), encoding="utf-8")
        return Receipt("failed", f"{_subject(job)}: {type(error).__name__}: {error} (see {log})")


def _subject(job: Job) -> str:
    return " ".join(filter(None, [job.settings.get("method"), job.kind]))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
