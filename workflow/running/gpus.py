"""Give a job its share of the visible GPUs."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from envs.environment import has_nvidia_driver
from workflow.methods import METHODS
from workflow.receipts import TIMINGS, Job
from workflow.running.devices import gpu_probe, slurm_job, visible_cards
from workflow.running.gpu_slots import gpu_slots

WORKING_MB = 1500  # an allowance for a job's CUDA context, network and batches


def frameworks(job: Job) -> set[str]:
    """Those in which the job would use a GPU, if there is one."""
    if job.place["device"] == "cpu":
        return set()
    if job.kind == "dataset":
        return {"torch"} if "backbone" in job.settings["options"] else set()
    return {METHODS[each.key.method].framework for each in job.members or [job]} - {"none"}


def has_gpu(job: Job) -> bool:
    probes = (gpu_probe(framework, sys.executable) for framework in frameworks(job))
    return has_nvidia_driver() and any(probe.name for probe in probes)


@contextmanager
def cards(job: Job, processes: int, data_mb: float = 0) -> Iterator[int]:
    """Wait for the job's GPUs, if it can use any, and yield how many processes it can have."""
    # The timings of a table run alone, but all at once, so they could wait for each other's slots.
    if job.kind in TIMINGS or not (has_gpu(job) and (visible := visible_cards())):
        yield processes
        return
    # SLURM gives each of its jobs cards of its own, so slots are shared only within one.
    locks = Path(job.place["records"], ".gpus", slurm_job())
    count, per_gpu = min(processes, len(visible)), job.place["jobs_per_gpu"]
    with gpu_slots(locks, visible, per_gpu, count, WORKING_MB + data_mb) as taken:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(card.visible_as for card in taken)
        yield count
