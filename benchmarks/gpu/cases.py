"""The paper's networks on generated data, and the methods that train them."""

from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.contenders import missing_package
from data import DATASETS, colour_network
from data.generated import smoke_data
from data.merck import molecules
from data.order import Description, Order
from data.prepared import Prepared, save_split, seal
from workflow.methods import METHODS

#: Each network, named after the first dataset that uses it. SVHN shares CIFAR-100's.
NETWORKS = {
    "fashion_mnist": ("fashion_mnist",),
    "cifar100": ("cifar100", "svhn"),
    "3a4": ("3a4",),
    "imagenet": ("imagenet",),
    "ember": ("ember",),
}


def generate(network: str, folder: Path) -> Prepared:
    listed = DATASETS[network]
    module = import_module(listed.module)
    folder.mkdir()
    if listed.kind == "documents":
        description = module.prepare(Order(network, folder, folder, smoke=True))
    else:
        module = {"cifar100": colour_network, "3a4": molecules}.get(network, module)
        random = np.random.default_rng(0)
        for split, rows in smoke_data.ROWS.items():
            positive = smoke_data.labels(rows, random)
            values = random.random((rows, *module.INPUT_SHAPE), np.float32)
            values[positive] **= 0.8
            inputs = (256 * values).astype(np.uint8) if values.ndim == 4 else values
            save_split(folder, split, positive, inputs=inputs)
        description = Description(module.NETWORK, "", "", smoke_data.CAVEAT)
    return seal(folder, network, listed.kind, description)


def torch_methods(network: str) -> list[str]:
    return [
        name
        for name, method in METHODS.items()
        if method.framework == "torch"
        and (not method.only or {network, DATASETS[network].kind} & set(method.only))
        and not missing_package(name)
    ]


def papers_epochs() -> dict[tuple[str, str], int]:
    """The epochs of the preset `paper`, over its ten seeds, by dataset and method.

    Reading the preset would need PyYAML, so a test holds these numbers to it.
    """
    five = ("baseline", "deeptoppush", "patmat_np", "tfco", "ap_perf")
    epochs = dict.fromkeys(product(("fashion_mnist", "cifar100", "svhn", "3a4"), five), 200)
    epochs |= dict.fromkeys(product(["imagenet"], five[:2]), 10)
    epochs |= dict.fromkeys(product(["ember"], (*five[:3], "patmat_np_1e-3")), 50)
    return {run: 10 * each for run, each in epochs.items()}


def settings_of(method: str, **changes: Any) -> dict[str, Any]:
    return {"method": method, **METHODS[method].settings, **changes}
