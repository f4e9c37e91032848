"""Give a job its share of the visible GPUs. Several share a card, as many as its memory holds."""

import fcntl
import itertools
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from dtp.records.files import locked
from workflow.receipts import Job
from workflow.running.devices import Card, find_gpu, slurm_job, visible_cards

WORKING_MB = 1500  # an allowance for a job's CUDA context and workspaces


def wants_gpu(job: Job) -> bool:
    has_backbone = job.kind == "dataset" and bool(
        job.settings["options"].get("backbone") or job.settings["dataset"] in ("imagenet", "edos")
    )
    return job.place["device"] != "cpu" and (job.trains or has_backbone)


def has_gpu(job: Job) -> bool:
    return wants_gpu(job) and bool(find_gpu(sys.executable).name)


@contextmanager
def cards(job: Job, processes: int, data_mb: float = 0) -> Iterator[int]:
    """Wait for the job's GPUs, if it can use any, and yield how many processes it can have."""
    if not (has_gpu(job) and (visible := visible_cards())):
        yield processes
        return
    # SLURM gives each of its jobs cards of its own, so slots are shared only within one.
    locks = job.records / ".gpus" / slurm_job()
    count, per_gpu = min(processes, len(visible)), job.place["jobs_per_gpu"]
    with gpu_slots(locks, visible, per_gpu, count, WORKING_MB + data_mb) as taken:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(card.visible_as for card in taken)
        yield count


@contextmanager
def gpu_slots(
    folder: Path, visible: list[Card], per_gpu: int, count: int = 1, memory_mb: float = 1
) -> Iterator[list[Card]]:
    """Wait for room on `count` cards, the emptiest first.

    A slot is a lock, which dies with its job, on an equal share of a card's memory.
    """
    needed = {c: min(per_gpu, math.ceil(per_gpu * memory_mb / c.memory_mb) or 1) for c in visible}
    for attempt in itertools.count():
        with ExitStack() as held:
            with locked(folder / "choosing"):  # or two jobs could each see half of the room
                free = {card: _free_slots(held, folder / card.uuid, per_gpu) for card in visible}
                roomy = [card for card in visible if len(free[card]) >= needed[card]]
                taken = sorted(roomy, key=lambda card: -len(free[card]))[:count]
                for card in visible:
                    for slot in free[card][needed[card] if card in taken else 0 :]:
                        slot.close()
            if len(taken) == count:
                yield taken
                return
        if attempt == 0:
            print("Waiting for a GPU; jobs_per_gpu sets how many share one.", file=sys.stderr)
        time.sleep(1)


def _free_slots(held: ExitStack, card: Path, per_gpu: int) -> list[TextIO]:
    free: list[TextIO] = []
    for path in (Path(f"{card}-{number}") for number in range(per_gpu)):
        slot = held.enter_context(path.open("a"))
        with suppress(BlockingIOError):
            fcntl.flock(slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free.append(slot)
    return free
