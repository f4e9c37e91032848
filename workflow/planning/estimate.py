"""The summary before long work: how long it takes, on which devices, and on how much disk."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from data.files.footprint import describe_footprint
from dtp.trainer.durations import rough_duration
from envs.environment import python_path
from workflow.methods import METHODS
from workflow.planning.jobs import Jobs
from workflow.receipts import TIMINGS, Job
from workflow.running.devices import Probe, cpu_gflops, describe_devices, visible_cards
from workflow.running.gpus import frameworks

# On the core where the datasets' `step_ms` were measured: a matrix product, and the colour network.
REFERENCE_GFLOPS, STEP_GFLOPS = 80.0, 145.0
LEAST_GPU_STEP_MS = 1.0  # assumed, for launching the kernels
WORTH_MENTIONING, DAYS = 300, 2 * 86_400
TIMING_SECONDS, RECORD_MB = 40, 2


def summary(jobs: Jobs, due: Sequence[Job], cores: int, probes: Mapping[str, Probe]) -> str:
    """A few lines for the user. If the work is short, only a GPU that fails is worth one."""
    costs = {job: core_seconds(jobs, job, cores) for job in due}
    if sum(costs.values()) / cores < WORTH_MENTIONING:
        return "\n".join(describe_devices([n for n in probes if probes[n].problem], probes))
    slowness = REFERENCE_GFLOPS / (cpu_gflops(python_path()) or REFERENCE_GFLOPS)
    times, cards = Counter[str](), len(visible_cards()) or 1
    for job, seconds in costs.items():
        dataset, share = jobs.experiment.datasets[job.key.dataset], slowness / cores
        gflops = max((probes[name].gflops for name in frameworks(job) & set(probes)), default=0)
        if gflops and seconds and dataset.kind == "arrays" and job.kind not in TIMINGS:
            share = max(STEP_GFLOPS / gflops, LEAST_GPU_STEP_MS / dataset.step_ms) / cards
        times[job.key.dataset] += round(seconds * share)
    used = sorted(set[str]().union(*map(frameworks, due)), reverse=True)
    prepared = [job.key.dataset for job in due if job.kind == "dataset"]
    lines = [
        f"Ahead: {len(due)} jobs, roughly {rough_duration(times.total())}, not counting downloads "
        "or what checkpoints already hold.",
        "; ".join(f"{name} {rough_duration(time)}" for name, time in (+times).most_common()[::-1]),
        f"CPU cores: {cores}. The times assume that each is as fast as one here is now.",
        *describe_devices(used, probes),
        *describe_footprint(prepared, Path(due[0].place["resources"]), RECORD_MB * len(due)),
    ]
    if any(probe.name for probe in probes.values()):
        lines.append("A GPU's time is a guess from one convolution; benchmarks.gpu measures it.")
    if times.total() > DAYS:
        lines += [
            "To run less: --config preset=quick datasets=fashion_mnist seeds=1 takes under an "
            "hour, and --config preset=quick published=true trains nothing.",
            "Ctrl-C loses nothing, and partial=true draws the runs finished so far.",
        ]
    return "\n  ".join(lines)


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
