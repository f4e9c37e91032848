"""What `--touch` does: let finished records count as made by today's code.

It reads the jobs that are due from its standard input. A record is accepted only for the same
settings and the same data, so a dataset that has records is prepared with today's code first.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from dtp.records.files import RECORD_FACTS, DamagedError, whole_facts, write_text
from workflow.identity import digest
from workflow.job import attempt
from workflow.receipts import Job, Receipt, read_receipt, write_receipt
from workflow.running.dispatch import find_record, record_name
from workflow.running.recording import ACCEPTED


def accept(jobs: list[Job]) -> None:
    records, finished = Path(jobs[0].place["records"]), {}
    for path in sorted(records.glob(f"*/{RECORD_FACTS}"), key=os.path.getmtime):  # the newest wins
        with suppress(DamagedError):
            finished[_apart_from_code(whole_facts(path.parent))] = path.parent.name
    accepted = 0
    for job in jobs:
        for file in Path(job.receipt), job.force_file:
            file.unlink(missing_ok=True)  # or Snakemake would touch it, with or without a record
        if job.kind == "dataset" and any(name == job.key.dataset for name, _ in finished):
            write_receipt(job, attempt(job, 1, Path(os.devnull)))
        elif job.members and all(read_receipt(member).is_done for member in job.members):
            write_receipt(job, Receipt("ok"))
        elif job.key.method and all(read_receipt(need).record for need in job.needs.values()):
            name = record_name(job)
            if not find_record(job) and (other := finished.get(_apart_from_code(name))):
                write_text(records / digest(name) / ACCEPTED, other)
                accepted += 1
            if found := find_record(job):
                write_receipt(job, Receipt("ok", record=found))
    print(f"Records of other code that were accepted: {accepted}.", file=sys.stderr)


def _apart_from_code(facts: dict[str, Any]) -> tuple[str, str]:
    settings = {k: v for k, v in facts["settings"].items() if k != "in_turns_with"}
    return settings["dataset"], digest([facts["kind"], settings, facts["data_hash"]])


if __name__ == "__main__":
    accept([Job.from_dict(fields) for fields in json.load(sys.stdin)])
