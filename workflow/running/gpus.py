"""Spread jobs over the visible GPUs, several to a card."""

import itertools
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path

from dtp.files import locked
from workflow.methods import METHODS
from workflow.receipts import Job


class _TakenError(Exception):
    pass


def wants_gpu(job: Job) -> bool:
    if job.kind == "dataset":
        framework = "torch" if "backbone" in job.settings["options"] else "none"
    else:
        framework = METHODS[job.settings["method"]].framework
    if job.place["device"] == "cpu" or framework == "none":
        return False
    return framework != "torch" or not metadata.version("torch").endswith("+cpu")


@contextmanager
def cards(job: Job, processes: int) -> Iterator[int]:
    """Give the job its GPUs, if it can use any, and yield how many processes it can have."""
    if not (wants_gpu(job) and (gpus := visible_gpus())):
        yield processes
        return
    # Each job keeps its dataset on the card, and ImageNet's features take 7 GB.
    per_gpu = 1 if job.settings["dataset"] == "imagenet" else job.place["jobs_per_gpu"]
    locks = Path(job.place["records"], ".gpus")
    with gpu_slots(locks, gpus, per_gpu, min(processes, len(gpus))) as taken:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(taken)
        yield len(taken)


def query_gpus(field: str) -> list[str]:
    try:
        command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return done.stdout.splitlines()


def visible_gpus() -> list[str]:
    """Their ids, as CUDA_VISIBLE_DEVICES takes them."""
    found, chosen = query_gpus("uuid"), os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None or not found:
        return found
    return [gpu.strip() for gpu in chosen.split(",") if gpu.strip() not in ("", "-1")]


@contextmanager
def gpu_slots(folder: Path, gpus: list[str], per_gpu: int, count: int = 1) -> Iterator[list[str]]:
    """Wait for a slot on each of `count` cards, the emptiest first. A slot dies with its job."""
    for attempt in itertools.count():
        with ExitStack() as held:
            taken: list[str] = []
            for slot in range(per_gpu):
                for gpu in gpus:
                    name = f"{platform.node()}-{gpu.replace('/', '-')}-{slot}"
                    if len(taken) < count and gpu not in taken and _take(held, folder / name):
                        taken.append(gpu)
            if len(taken) == count:
                yield taken
                return
        if attempt == 0:
            print("Waiting for a GPU; jobs_per_gpu sets how many share one.", file=sys.stderr)
        time.sleep(1)


def _take(held: ExitStack, path: Path) -> bool:
    def give_up() -> None:
        raise _TakenError

    try:
        held.enter_context(locked(path, on_wait=give_up))
    except _TakenError:
        return False
    return True
