"""The summary before long work: how long it takes, on which device, and on how much disk."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from data import DATASETS
from data.files.footprint import describe_footprint
from dtp.trainer.durations import rough_duration
from workflow.methods import METHODS
from workflow.planning.stacks import is_small
from workflow.receipts import TIMINGS, Job
from workflow.running.devices import GPU_REMEDY, Gpu, visible_cards

HEAD_STEP_MS = 0.5  # of a dense layer on a backbone's features
GPU_STEP_MS = 1.0  # assumed, for launching the kernels
SHARED = 0.8  # of such a step, or of a small network's on a CPU, by the runs of a stack
SLOW_SOLVER_MS, WORTH_MENTIONING, DAYS = 50, 300, 2 * 86_400
RECORD_MB = 2


def summary(groups: Sequence[Sequence[Job]], cores: int, gpu: Gpu) -> str:
    """A few lines for the user. If the work is short, only what makes it slow is worth one."""
    times, cards = Counter[str](), max(1, len(visible_cards())) if gpu.name else 0
    due = [job for group in groups for job in group]
    for group in groups:
        workers = 1 if group[0].kind in TIMINGS else cards or min(cores, len(groups))
        seconds = sum(seconds_of(job, bool(cards), len(group)) for job in group)
        times[group[0].key.dataset] += round(seconds / workers)
    lines = []
    if gpu.problem:
        lines += [f"The jobs use the CPU, since the GPU does not work: {gpu.problem}", GPU_REMEDY]
    if (slowest := max(map(_solver_ms, due), default=0)) > SLOW_SOLVER_MS:
        lines.append(
            f"AP-Perf's solver takes about {round(slowest / 1000, 1):g} s for each step here. "
            "It is fast with ap_solver=exact and a batch_size of 32."
        )
    if times.total() >= WORTH_MENTIONING:
        prepared = [job.key.dataset for job in due if job.kind == "dataset"]
        lines += [
            f"Ahead: {len(groups)} jobs, roughly {rough_duration(times.total())}, not counting "
            "downloads or what checkpoints already hold.",
            "; ".join(f"{name} {rough_duration(t)}" for name, t in (+times).most_common()[::-1]),
            f"{cards} x {gpu.name}: the times are a guess, and benchmarks.gpu measures them."
            if cards
            else f"CPU cores: {cores}. Yours may be twice as fast as assumed, or half.",
            *describe_footprint(prepared, Path(due[0].place["resources"]), RECORD_MB * len(due)),
        ]
    if times.total() > DAYS:
        lines += [
            "To run less: --config preset=quick datasets=fashion_mnist seeds=1 takes under an "
            "hour, and --config preset=quick published=true trains nothing.",
            "Ctrl-C loses nothing, and partial=true draws the runs finished so far.",
        ]
    return "\n  ".join(lines)


def seconds_of(job: Job, on_gpu: bool = False, stack: int = 1) -> float:
    """Its steps, times the time of a step. Scoring the training set is a third of an epoch."""
    settings, dataset = job.settings, DATASETS.get(job.key.dataset)
    if not dataset or not job.trains or job.needs["dataset"].settings["smoke"]:
        return 0
    if job.kind in TIMINGS:
        turns = 2 * settings["rounds"] * len(settings["batch_sizes"])  # of its two variants
        return float(turns * max(settings["round_seconds"], dataset.step_ms / 1000))
    has_backbone = job.needs["dataset"].settings["options"].get("backbone")
    step_ms = HEAD_STEP_MS if has_backbone else dataset.step_ms
    step_ms *= settings["batch_size"] / 32 * METHODS[job.key.method].cost
    if on_gpu and dataset.kind == "arrays":
        step_ms = min(step_ms, GPU_STEP_MS * settings["batch_size"] / 32)
    tasks = len(settings.get("tasks", [None]))  # of a search, which stacks them
    if dataset.kind == "arrays" and (on_gpu or is_small(job)):  # its stack shares the overhead
        step_ms *= 1 - SHARED + SHARED / (stack * tasks)
    epochs = 2 if job.kind == "bias" else settings["epochs"] * settings.get("trials", 1) * tasks
    epochs = (epochs + settings.get("probes", 0) / 3) * len(settings.get("rates", [0]))
    steps = epochs * dataset.train_rows / settings["batch_size"]
    return float(steps * (step_ms + _solver_ms(job)) / 1000)


def _solver_ms(job: Job) -> float:
    """AP-Perf solves a game in each step, and the exact solver's time is cubic in the batch."""
    if job.kind in TIMINGS or "ap_solver" not in job.settings:
        return 0
    size: float = job.settings["batch_size"] / 32
    return 2 * size**3 if job.settings["ap_solver"] == "exact" else 500 * size
