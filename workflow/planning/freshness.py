"""Which receipts still stand, and which jobs have to run."""

from pathlib import Path

from dtp.files import DATASET_FACTS, RECORD_FACTS
from envs.environment import built_at, python_path
from workflow.planning.jobs import Jobs, Key
from workflow.receipts import RETRIED, read_receipt
from workflow.supplied import changed_since


class Freshness:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._installed_at = _installed_at()
        self._known: dict[Key, bool] = {}

    def stands(self, key: Key) -> bool:
        if key not in self._known:
            self._known[key] = self._check(key)
        return self._known[key]

    def to_run(self, keys: list[Key]) -> set[Key]:
        """Those of these jobs, and of the jobs that they need, that have to run."""
        due = {key for key in keys if not self.stands(key)}
        needs = {need for key in due for need in self._jobs.needs(key)}
        # Prepared data may be deleted to free the disk, and is missed only when there is work.
        gone = {need for need in needs if need.kind == "dataset" and self._data_is_gone(need)}
        return due | gone | (self.to_run(list(needs)) if needs else set())

    def _check(self, key: Key) -> bool:
        job = self._jobs[key]
        path = Path(job.receipt)
        receipt = read_receipt(path)
        if receipt.status in ("pending", *RETRIED):
            return False
        if receipt.record and not (receipt.record / RECORD_FACTS).exists():
            return False
        written = path.stat().st_mtime
        # New packages may bring TensorFlow or the GPU. If they don't, the job finds its record.
        if (receipt.status == "skipped" or "timing" in key.kind) and written < self._installed_at:
            return False
        if key.kind == "dataset":
            downloads = Path(job.place["resources"], "downloads", key.dataset)
            return not changed_since(downloads, path)
        return all(
            self.stands(need) and Path(self._jobs[need].receipt).stat().st_mtime <= written
            for need in self._jobs.needs(key)
        )

    def _data_is_gone(self, key: Key) -> bool:
        prepared = read_receipt(Path(self._jobs[key].receipt)).prepared
        return prepared is not None and not (prepared / DATASET_FACTS).exists()


def _installed_at() -> float:
    """When packages last came or went in the jobs' environment, also one that is the user's."""
    folders = python_path().parent.parent.glob("lib/python3*/site-packages/*.dist-info")
    return max([built_at(), *(folder.stat().st_mtime for folder in folders)])
