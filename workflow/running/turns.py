"""Let the timings of one table take turns, so that a machine's changing speed meets all alike.

Each method has a process of its own, since TensorFlow may need another environment than torch.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from dtp.records.files import locked
from workflow.measure.timing import TURNS
from workflow.receipts import Job, Receipt, read_receipt
from workflow.running.dispatch import find_record
from workflow.running.recording import remake_what_is_older


def run_in_turns(job: Job, log: Path) -> Receipt:
    # Two commands could each lock one member's record, and then wait for the other's for ever.
    with locked(Path(job.place["records"], f".{job.kind}-{job.settings['dataset']}.lock")):
        return _run_members(job, log)


def _run_members(job: Job, log: Path) -> Receipt:
    if not (read_receipt(job.needs["dataset"]).record and all(map(find_record, job.members))):
        job.force_file.touch()  # times from two occasions have no ratio, so all are taken again
        remake_what_is_older(job.force_file)
    processes, lines = [], []
    for member in job.members:
        Path(member.receipt).unlink(missing_ok=True)
        command = [sys.executable, "-P", "-m", "workflow.job", json.dumps(asdict(member))]
        ours, theirs = socket.socketpair()
        with theirs:
            variables = {**os.environ, TURNS: str(theirs.fileno())}
            command += ["--log", str(log)]
            processes.append(subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()]))
        lines.append(ours)
    waiting = [line for line in lines if line.recv(1)]
    while waiting:
        waiting = [line for line in waiting if _has_more_after_its_turn(line)]
    statuses = [process.wait() for process in processes]
    read_receipt.cache_clear()
    for member, status in zip(job.members, statuses, strict=True):
        if not (receipt := read_receipt(member)).is_done:
            died = f"{member.settings['method']} timing: it died (exit status {status})."
            return Receipt("failed", receipt.reason or died)
    return Receipt("ok")


def _has_more_after_its_turn(line: socket.socket) -> bool:
    with suppress(ConnectionError):
        line.send(b".")
        return bool(line.recv(1))
    return False
