"""Prepare a dataset once, for all presets and methods."""

import shutil
from importlib import import_module
from pathlib import Path

from data import backbones
from data.files.progress import say
from data.files.supplied import changed_since
from data.order import Order
from data.prepared import Prepared, seal
from dtp.records.files import DATASET_FACTS, DamagedError, locked


def prepare(order: Order, module: str, kind: str, *, anew: bool = False) -> Prepared:
    """The dataset, verified. It is prepared if it is absent, damaged or older than its files."""
    sealed = order.folder / DATASET_FACTS
    with locked(Path(f"{order.folder}.lock")):
        if sealed.exists():
            try:
                if not (anew or changed_since(order.downloads, sealed)):
                    (data := Prepared(order.folder)).verify()
                    return data
            except DamagedError:
                say(f"{order.name}: {order.folder} is damaged, and is prepared again")
            sealed.unlink()
            shutil.rmtree(order.folder)
        order.folder.mkdir(exist_ok=True)
        description = import_module(module).prepare(order)
        backbone = order.options.get("backbone")
        # The smoke data work offline, so only a folder acts on them.
        if backbone and not description.made_from and (not order.smoke or Path(backbone).is_dir()):
            description = backbones.from_images(order, description)
        return seal(order.folder, order.name, kind, description)
