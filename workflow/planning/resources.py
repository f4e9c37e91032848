"""The threads, memory, runtime and priority of a job."""

from pathlib import Path
from typing import Any

from data.files.footprint import left_to_download_mb
from workflow.planning.estimate import seconds_of
from workflow.planning.plan import Plan
from workflow.receipts import TIMINGS, Job
from workflow.running.gpus import wants_gpu

MOST_THREADS = 8  # a batch of 32 gains nothing from more
DAY = 24 * 60
_LAST_SEED = 10_000


def resources_of(plan: Plan, group: list[Job], cores: int) -> dict[str, Any]:
    job, experiment = group[0], plan.jobs.experiment
    is_small = experiment.general["smoke"] or job.key.dataset == "fashion_mnist"
    is_large = experiment.datasets[job.key.dataset].train_rows > 30_000 and not is_small
    # One thread a job is the most efficient, so a job gets more only if cores would idle. It
    # counts the planned runs and not the unfinished ones, so a resumed run keeps its threads.
    threads = max(job.processes, min(MOST_THREADS, cores // max(1, plan.run_count)))
    return {
        "threads": cores if job.kind in TIMINGS else threads,
        "mem_mb": (8_000 if is_large else 2_500) * job.processes + 1_500 * len(group[1:]),
        "runtime": _minutes(plan, group),
        # Only a cluster is asked. On one machine, jobs share its GPUs by themselves.
        "gpu": job.processes if wants_gpu(job) and job.place["device"] == "cuda" else 0,
        "priority": _priority(list(experiment.datasets), job),
    }


def _priority(datasets: list[str], job: Job) -> int:
    """The cheapest dataset first; within it, seed 1 of every method before seed 2."""
    turn = min(job.key.seed, _LAST_SEED) if job.kind in ("dataset", "run", "search") else _LAST_SEED
    return (len(datasets) - datasets.index(job.key.dataset)) * (_LAST_SEED + 1) - turn


def _minutes(plan: Plan, group: list[Job]) -> int:
    """A generous limit for a cluster. What outlasts it resumes in the next command."""
    job, experiment = group[0], plan.jobs.experiment
    if job.kind != "dataset":
        return min(DAY, 30 + round(3 * sum(seconds_of(experiment, each) for each in group) / 60))
    left = left_to_download_mb(job.key.dataset, Path(job.place["resources"]))
    if left != 0 and not job.settings["smoke"]:  # a mirror may be as slow as it likes
        return DAY
    return 30 + experiment.datasets[job.key.dataset].train_rows // 2_000
