"""Each contender trains in a process of its own, so that none gains from another's set-up."""

import os
import tempfile
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from data import DATASETS
from data.order import Order
from data.preparation import prepare
from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from dtp.trainer.allocator import keep_freed_memory
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner
from workflow.measure.step_timer import step_timer
from workflow.methods import METHODS
from workflow.running.machine import Machine

PEERS = {"plain": "PlainDeepTopPush", "libauc": "LibAUC"}
_NEEDS = {"libauc": "libauc", "tfco": "tensorflow_constrained_optimization", "ap_perf": "highspy"}


def missing_package(contender: str) -> str | None:
    needed = _NEEDS.get(contender)
    return needed if needed and find_spec(needed) is None else None


def serve(pipe: Connection, dataset: str, contender: str, options: dict[str, Any]) -> None:
    """Warm up, send the device's name, and then time one round for each request."""
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        order = Order(dataset, Path(folder, "data"), Path(folder), smoke=True)
        data = prepare(order, DATASETS[dataset].module, "arrays")
        learner, device = _learner(
            contender, data, Machine(options["device"]), options["precision"]
        )
        sampler = BalancedSampler(data.array("train", "labels"), seed=1)
        timer = step_timer(learner, sampler, options["seconds"])
        pipe.send(device)
        while pipe.recv():
            pipe.send(timer())


def _learner(contender: str, data: Prepared, machine: Machine, precision: str) -> tuple[Any, str]:
    if contender in PEERS:
        device = import_module("workflow.running.torch_device").torch_device(machine)
        peer = getattr(import_module("benchmarks.plain"), PEERS[contender])
        loop = peer(data.facts["network"], data.array("train", "inputs"), Recipe(lr=1e-3), device)
        return loop, device.type
    keep_freed_memory()
    settings = {"method": contender, "lr": 1e-3, "precision": precision}
    learner = DatasetLearner({**settings, **METHODS[contender].settings}, data, machine)
    return learner, str(learner.hardware()["device"])
