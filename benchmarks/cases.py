"""The paper's networks on generated data, and the learners that train them."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.plain import LibAUC, PlainDeepTopPush
from data import DATASETS
from data.generated import smoke_data
from data.order import Description, Order
from data.prepared import Prepared, save_split, seal
from dtp.sampling import BalancedSampler
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner
from workflow.measure.rounds import TakeSteps, training_steps
from workflow.methods import METHODS
from workflow.running.machine import Machine
from workflow.running.torch_device import torch_device

#: The module of each network, under the first dataset that uses it. The costliest comes first.
NETWORKS = {
    "cifar100": "data.colour_network",
    "fashion_mnist": "data.fashion_mnist",
    "3a4": "data.merck",
    "imagenet": "data.imagenet",
    "ember": "data.ember",
}
PEERS = {"plain": PlainDeepTopPush, "libauc": LibAUC}
_TFCO = "tensorflow_constrained_optimization"
_NEEDS = {"libauc": "libauc", "tfco": _TFCO, "tfco_authors": _TFCO, "ap_perf": "highspy"}


def missing_package(name: str) -> str | None:
    needed = _NEEDS.get(name)
    return needed if needed and find_spec(needed) is None else None


def generate(network: str, folder: Path) -> Prepared:
    module, kind = import_module(NETWORKS[network]), DATASETS[network].kind
    folder.mkdir(exist_ok=True)
    if kind == "documents":
        description = module.prepare(Order(network, folder, folder, smoke=True))
    else:
        random = np.random.default_rng(0)
        for split, rows in smoke_data.ROWS.items():
            positive = smoke_data.labels(rows, random)
            values = random.random((rows, *module.INPUT_SHAPE), np.float32)
            values[positive] **= 0.8
            inputs = (256 * values).astype(np.uint8) if values.ndim == 4 else values
            save_split(folder, split, positive, inputs=inputs)
        description = Description(module.NETWORK, "", "", smoke_data.CAVEAT)
    return seal(folder, network, kind, description)


def learner_of(name: str, data: Prepared, device: str, **settings: Any) -> Any:
    """Of a method, or of one of the `PEERS`."""
    if name not in PEERS:
        own = {"method": name, **METHODS[name].settings, **settings}
        return DatasetLearner(own, data, Machine(device))
    recipe, inputs = Recipe.from_settings(settings), data.array("train", "inputs")
    chosen = torch_device(Machine(device), recipe.precision)
    return PEERS[name](data.facts["network"], inputs, recipe, chosen)


def steps_of(name: str, data: Prepared, device: str, **settings: Any) -> TakeSteps:
    batches = BalancedSampler(data.array("train", "labels"), seed=1).epoch(0)
    return training_steps(learner_of(name, data, device, **settings), batches)
