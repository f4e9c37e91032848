"""Prepare a dataset once, for all presets and methods."""

import shutil
from importlib import import_module
from pathlib import Path

from data.order import Order
from data.prepared import FACTS, Prepared, seal
from dtp.files import locked
from workflow.supplied import changed_since


def prepare(order: Order, module: str, kind: str) -> Prepared:
    folder = order.folder
    with locked(Path(f"{folder}.lock")):
        sealed = folder / FACTS
        if sealed.exists() and changed_since(order.downloads, sealed):
            shutil.rmtree(folder)  # the user has replaced a file
        if sealed.exists():
            return Prepared(folder)
        folder.mkdir(exist_ok=True)
        return seal(folder, order.name, kind, import_module(module).prepare(order))
