"""The jobs that are due, with their threads, memory, runtime and priority, for Snakemake.

A record cannot be a rule's output: its name needs the data and a search's winner, and Snakemake
deletes a job's outputs before it runs the job. So each group of jobs that is due gets an order, a
file that lasts as long as the command. The rule reads it, and leaves an empty file beside it.
"""

import json
import secrets
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from data import DATASETS
from data.files.footprint import left_to_download_mb
from workflow.planning.estimate import seconds_of
from workflow.planning.plan import Plan
from workflow.planning.stacks import run_mb, stacks
from workflow.receipts import TIMINGS, Job, read_receipt
from workflow.running.gpus import wants_gpu

FOLDER = ".snakemake/orders"
#: Each has a folder of its own, since Snakemake remembers what it first saw in a folder.
ORDER = FOLDER + "/{command}/{preset}/{kind}/{dataset}/{method}.{seed}.{name}"
MOST_THREADS = 8  # a batch of 32 gains nothing from more
DAY, LAST_SEED = 24 * 60, 10_000


class Orders:
    def __init__(self, forced_kinds: Collection[str], cores: int, is_local: bool) -> None:
        self.forced_kinds, self._is_local = forced_kinds, is_local
        self.cores = cores if is_local else 1  # on a cluster, jobs share none
        self.folder = Path(FOLDER, secrets.token_hex(3))
        self.groups: dict[str, list[Job]] = {}  # by the rule's output, each after those it needs
        self._outputs: dict[str, str] = {}  # by the name of a job

    def place(self, plan: Plan, jobs: Sequence[Job]) -> list[str]:
        """Order those of the jobs that are due, and return the files that say they are done."""
        due = list(filter(self._is_due, jobs))
        runs = {job.name: job for job in due if job.kind == "run" and job.name not in self._outputs}
        for group in stacks(list(runs.values()), self.cores, self._is_local):
            self._write(plan, group)
        for job in due:
            if job.name not in self._outputs:  # the timings of one table take turns, in one group
                table = (other for other in jobs if other.key[:2] == job.key[:2])
                self._write(plan, list(table) if job.kind in TIMINGS else [job])
        return list(dict.fromkeys(self._outputs[job.name] for job in due))

    def _is_due(self, job: Job) -> bool:
        if job.kind in self.forced_kinds or any(map(self._is_due, job.needs.values())):
            return True
        return not read_receipt(job).is_done

    def _write(self, plan: Plan, group: list[Job]) -> None:
        needs = self.place(plan, [need for job in group for need in job.needs.values()])
        names = {"command": self.folder.name, "preset": plan.preset, "name": group[0].name}
        key = group[0].key
        key = key._replace(method="all") if key.kind in ("dataset", *TIMINGS) else key
        (folder := Path(ORDER.format(**key._asdict(), **names))).mkdir(parents=True)
        order = {"jobs": group, "needs": needs, **self._resources(plan, group)}
        order["seeds"] = ", ".join(dict.fromkeys(str(job.key.seed) for job in group))
        if len(tasks := {job.key.positive for job in group}) > 1:
            order["seeds"] += f", for {len(tasks)} classes"
        (folder / "order.json").write_text(json.dumps(order, default=vars), encoding="utf-8")
        self.groups[f"{folder}/done"] = group
        self._outputs |= {job.name: f"{folder}/done" for job in group}

    def _resources(self, plan: Plan, group: list[Job]) -> dict[str, Any]:
        job, experiment = group[0], plan.jobs.experiment
        dataset, datasets = job.key.dataset, list(experiment.datasets)
        is_tiny = experiment.general["smoke"] or dataset == "fashion_mnist"
        is_large = experiment.datasets[dataset].train_rows > 30_000 and not is_tiny
        # One thread a job is the most efficient, so a job gets more only if cores would idle. It
        # counts the planned runs and not the unfinished ones, so a resumed run keeps its threads.
        threads = max(job.processes, min(MOST_THREADS, self.cores // max(1, plan.run_count)))
        others_mb = sum(1_500 if job.kind in TIMINGS else run_mb(each) for each in group[1:])
        turn = job.key.seed if job.kind in ("dataset", "run", "search") else LAST_SEED
        return {
            "threads": self.cores if job.kind in TIMINGS else threads,
            "mem_mb": (8_000 if is_large else 2_500) * job.processes + round(others_mb),
            "runtime": _minutes(group),
            # Only a cluster is asked. On one machine, jobs share its GPUs by themselves.
            "gpu": job.processes if wants_gpu(job) and job.place["device"] == "cuda" else 0,
            # The cheapest dataset first; within it, seed 1 of every method before seed 2.
            "priority": (len(datasets) - datasets.index(dataset)) * (LAST_SEED + 1) - turn,
        }


def _minutes(group: list[Job]) -> int:
    """A generous limit for a cluster. What outlasts it resumes in the next command."""
    job, dataset = group[0], group[0].key.dataset
    if job.kind != "dataset" or job.settings["smoke"] or dataset not in DATASETS:
        return min(DAY, 30 + round(3 * sum(map(seconds_of, group)) / 60))
    is_here = left_to_download_mb(dataset, Path(job.place["resources"])) == 0
    return 30 + DATASETS[dataset].train_rows // 2_000 if is_here else DAY  # a mirror may be slow
