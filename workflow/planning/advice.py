"""The last lines of a command: what was not done, why, and what the user can do."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from workflow.receipts import RETRIED, Job, read_receipt

_HEADINGS = {"skipped": "Skipped", "failed": "Failed", "missing": "Missing"}


def advice(jobs: Iterable[Job]) -> tuple[str, bool]:
    """The text, and whether the command has failed."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for job in jobs:
        receipt = read_receipt(Path(job.receipt))
        counts[receipt.status, job.settings["dataset"], receipt.reason] += 1
    lines = [
        f"{heading}: {dataset} ({count} {'job' if count == 1 else 'jobs'}). {reason}"
        for wanted, heading in _HEADINGS.items()
        for (status, dataset, reason), count in sorted(counts.items())
        if status == wanted
    ]
    failed = any(status in RETRIED for status, _, _ in counts)
    if failed:
        lines.insert(0, "Not everything could be made. The same command tries the rest again.")
    return "\n".join(lines), failed
