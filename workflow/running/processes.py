"""One run in the processes that torchrun started. The first holds the lock and the record."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from data.prepared import Prepared
from dtp.trainer.checkpoints import CHECKPOINT
from dtp.trainer.loop import train
from workflow.measure import run
from workflow.measure.learner import DatasetLearner
from workflow.methods import METHODS
from workflow.running.machine import Machine, MachineError
from workflow.running.recording import Outcome, record
from workflow.running.torch_device import torch_device


def train_together(name: Mapping[str, Any], data: Prepared, machine: Machine, folder: Path) -> None:
    settings, trained = name["settings"], False
    if METHODS[settings["method"]].framework != "torch":
        raise MachineError(f"{settings['method']} runs in one process; start it without torchrun")
    processes, cards = int(os.environ.get("LOCAL_WORLD_SIZE", "1")), torch.cuda.device_count()
    if machine.device != "cpu" and 0 < cards < processes:
        raise MachineError(
            f"{processes} processes need a GPU each, and this machine has {cards}; start "
            f"{cards} on it, or pass --device cpu"
        )
    dist.init_process_group("nccl" if torch_device(machine).type == "cuda" else "gloo")

    def lead() -> Outcome:
        nonlocal trained
        trained = _leader_says(there_is_work=True)
        return run.measure_one(settings, data, machine, folder)

    if dist.get_rank() == 0:
        record(folder, name, lead)
        if not trained:
            _leader_says(there_is_work=False)
    elif _leader_says():
        learner = DatasetLearner(settings, data, machine)
        train(learner, learner.labels, learner.recipe, checkpoint=folder / CHECKPOINT, saves=False)
    dist.destroy_process_group()


def _leader_says(there_is_work: bool = False) -> bool:
    message = [there_is_work]
    dist.broadcast_object_list(message)
    return message[0]
