"""A rough time for the work ahead, shown before it starts."""

import subprocess
from collections.abc import Iterable

from envs.environment import has_nvidia_driver, python_path
from workflow.durations import rough_duration
from workflow.methods import METHODS
from workflow.planning.jobs import Jobs
from workflow.receipts import TIMINGS, Job

# One core's float32 matrix product on the machine where the datasets' `step_ms` were measured.
REFERENCE_GFLOPS = 80.0
WORTH_MENTIONING, DAYS = 300, 2 * 86_400
TIMING_SECONDS = 40

_PROBE = """
import os, timeit
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
import numpy
a = numpy.ones((512, 512), "float32")
print(2 * 512**3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=20)) / 1e9)
"""


def estimate(jobs: Jobs, due: Iterable[Job], cores: int) -> str:
    """A few lines for the user, or none if the work is short."""
    by_dataset: dict[str, float] = {}
    costs = {job: core_seconds(jobs, job, cores) for job in due}
    if sum(costs.values()) / cores < WORTH_MENTIONING:
        return ""
    scale = REFERENCE_GFLOPS / _gflops() / cores
    for job, seconds in costs.items():
        by_dataset[job.key.dataset] = by_dataset.get(job.key.dataset, 0) + seconds * scale
    total = sum(by_dataset.values())
    parts = sorted(by_dataset.items(), key=lambda part: part[1])
    lines = [
        f"Ahead: {len(costs)} jobs, roughly {rough_duration(total)} on {cores} CPU cores like this "
        "machine's, not counting downloads or what checkpoints already hold.",
        "  " + "; ".join(f"{name} {rough_duration(seconds)}" for name, seconds in parts if seconds),
    ]
    if has_nvidia_driver() and jobs.experiment.config.get("device") != "cpu":
        lines.append(
            "  On this machine's GPU it should be much less; each job prints its own pace."
        )
    if total > DAYS:
        lines.append(
            "  To run less: --config preset=quick datasets=fashion_mnist seeds=1 takes under an "
            "hour, and --config preset=quick published=true trains nothing.\n"
            "  Ctrl-C loses nothing, and partial=true draws the runs finished so far."
        )
    return "\n".join(lines)


def core_seconds(jobs: Jobs, job: Job, cores: int) -> float:
    key, settings, dataset = job.key, job.settings, jobs.experiment.datasets[job.key.dataset]
    if jobs.experiment.general.get("smoke"):
        return 0
    if key.kind in TIMINGS:
        return TIMING_SECONDS * cores * len(job.members)
    epoch = dataset.train_rows / 32 * dataset.step_ms / 1000
    if key.kind == "bias":
        return 2 * epoch
    training = settings.get("epochs", 0) * epoch * (METHODS[key.method].cost if key.method else 0)
    once = training * settings.get("trials", 1) + settings.get("probes", 0) * epoch / 3
    return float(once * len(settings.get("rates", [0])))


def _gflops() -> float:
    try:
        command = [str(python_path()), "-P", "-c", _PROBE]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return REFERENCE_GFLOPS  # a dry run, before the environment is built
