"""Prepare a dataset once, for all presets and methods."""

import shutil
from importlib import import_module
from pathlib import Path

from data.order import Order
from data.prepared import Prepared, seal
from dtp.files import DATASET_FACTS, locked
from workflow.supplied import changed_since


def is_prepared(order: Order) -> bool:
    sealed = order.folder / DATASET_FACTS
    return sealed.exists() and not changed_since(order.downloads, sealed)


def prepare(order: Order, module: str, kind: str) -> Prepared:
    folder = order.folder
    with locked(Path(f"{folder}.lock")):
        if is_prepared(order):
            return Prepared(folder)
        if (folder / DATASET_FACTS).exists():
            shutil.rmtree(folder)  # the user has replaced a file
        folder.mkdir(exist_ok=True)
        return seal(folder, order.name, kind, import_module(module).prepare(order))
