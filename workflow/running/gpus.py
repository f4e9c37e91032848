"""Spread jobs over the visible GPUs, several to a card."""

import os
import platform
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dtp.files import locked


class _TakenError(Exception):
    pass


def visible_gpus() -> list[str]:
    """Their ids, as CUDA_VISIBLE_DEVICES takes them."""
    try:
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        found = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    except (OSError, subprocess.CalledProcessError):
        return []
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return found
    return [gpu.strip() for gpu in chosen.split(",") if gpu.strip() not in ("", "-1")]


@contextmanager
def gpu_slots(folder: Path, gpus: list[str], per_gpu: int, count: int = 1) -> Iterator[list[str]]:
    """Wait for a slot on each of `count` cards, the emptiest first. A slot dies with its job."""
    while True:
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
        time.sleep(1)


def _take(held: ExitStack, path: Path) -> bool:
    def give_up() -> None:
        raise _TakenError

    try:
        held.enter_context(locked(path, on_wait=give_up))
    except _TakenError:
        return False
    return True
