"""Give a job its share of the visible GPUs. Several share a card, as many as its memory holds."""

import itertools
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dtp.records.files import locked
from workflow.receipts import Job
from workflow.running.devices import Card, find_gpu, slurm_job, visible_cards

WORKING_MB = 1500  # an allowance for a job's CUDA context, network and batches


def wants_gpu(job: Job) -> bool:
    has_backbone = job.kind == "dataset" and "backbone" in job.settings["options"]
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
    for attempt in itertools.count():
        with ExitStack() as held:
            with locked(folder / "choosing"):  # or two jobs could each see half of the room
                free = {card: _take(held, folder, card, per_gpu, per_gpu) for card in visible}
                held.close()
                needed = {card: _slots(card, per_gpu, memory_mb) for card in visible}
                roomy = [card for card in visible if free[card] >= needed[card]]
                taken = sorted(roomy, key=free.__getitem__, reverse=True)[:count]
                for card in taken:
                    _take(held, folder, card, per_gpu, needed[card])
            if len(taken) == count:
                yield taken
                return
        if attempt == 0:
            print("Waiting for a GPU; jobs_per_gpu sets how many share one.", file=sys.stderr)
        time.sleep(1)


def _slots(card: Card, per_gpu: int, memory_mb: float) -> int:
    return min(per_gpu, math.ceil(per_gpu * memory_mb / card.memory_mb)) if card.memory_mb else 1


def _take(held: ExitStack, folder: Path, card: Card, per_gpu: int, most: int) -> int:
    """Lock up to `most` of the card's free slots, and count them."""

    def give_up() -> None:
        raise BlockingIOError

    taken = 0
    for slot in range(per_gpu):
        with suppress(BlockingIOError):
            if taken < most:
                held.enter_context(locked(folder / f"{card.uuid}-{slot}", on_wait=give_up))
                taken += 1
    return taken
