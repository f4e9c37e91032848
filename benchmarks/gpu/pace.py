"""Time a step as one job has it, and as several jobs that share the device have it."""

import gc
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu.cases import settings_of
from benchmarks.plain import PlainDeepTopPush
from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from dtp.trainer.allocator import keep_freed_memory
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner
from workflow.measure.step_timer import step_timer
from workflow.running.machine import Machine
from workflow.running.torch_device import torch_device

#: DeepTopPush as a user would write it, and ours with a gradient for every sample.
PLAIN, NOT_LAZY = "plain", "deeptoppush_not_lazy"
TURNS = 10  # a job looks at the clock so often, so that all stop at about the same time


@dataclass(frozen=True)
class Case:
    network: str
    step: str  # a method, PLAIN or NOT_LAZY
    precision: str
    jobs: int


@dataclass(frozen=True)
class Pace:
    seconds_per_step: float  # of the device: each of its jobs takes `jobs` times as long
    memory_mb: float  # of one job


def start_job() -> Executor:
    job = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    # It starts now, since on Linux a process begins with its parent's peak of memory.
    job.submit(keep_freed_memory)
    return job


def measure(
    case: Case, jobs: Sequence[Executor], folder: Path, device: str, seconds: float
) -> Pace:
    def together(function: Callable[..., Any], *arguments: Any) -> list[Any]:
        running = [job.submit(function, *arguments) for job in jobs[: case.jobs]]
        return [each.result() for each in running]

    together(_warm_up, case, folder, device, seconds)
    steps, memories = zip(*together(_time, device, seconds), strict=True)
    return Pace(1 / sum(1 / each for each in steps), max(memories))


_timers: list[Callable[[], float]] = []  # a job's process holds its learner here between calls


def _warm_up(case: Case, folder: Path, device: str, seconds: float) -> None:
    _timers.clear()
    gc.collect()
    if device == "cuda":
        torch.cuda.empty_cache()
    data = Prepared(folder)
    sampler = BalancedSampler(data.array("train", "labels"), seed=1)
    _timers.append(step_timer(_learner(case, data, Machine(device)), sampler, seconds / TURNS))


def _learner(case: Case, data: Prepared, machine: Machine) -> Any:
    if case.step == PLAIN:
        device = torch_device(machine, case.precision)
        return PlainDeepTopPush(
            data.facts["network"], data.array("train", "inputs"), Recipe(), device
        )
    method = "deeptoppush" if case.step == NOT_LAZY else case.step
    learner: Any = DatasetLearner(settings_of(method, precision=case.precision), data, machine)
    if case.step == NOT_LAZY:
        learner.score = lambda rows: learner.model(learner.fetch(rows))
    return learner


def _time(device: str, seconds: float) -> tuple[float, float]:
    end, turns = time.perf_counter() + seconds, [_timers[0]()]
    while time.perf_counter() < end:
        turns.append(_timers[0]())
    if device == "cuda":
        memory = torch.cuda.memory_reserved()
    else:
        unit = 1 if sys.platform == "darwin" else 1024
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return statistics.mean(turns), memory / 1e6
