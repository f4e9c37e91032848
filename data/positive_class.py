"""The option `positive` of a preparation, which stores another class's task as the usual one."""

from dataclasses import replace

import numpy as np

from data import DATASETS
from data.order import Description, Order
from data.prepared import SPLITS, save_split, with_class_caveat


def relabelled(order: Order, description: Description) -> Description:
    positive = order.options.get("positive") if order.name in DATASETS else None
    if positive is None or positive == description.positives:
        return description
    for split in SPLITS:
        save_split(order.folder, split, np.load(order.folder / f"{split}_classes.npy") == positive)
    return replace(description, caveat=with_class_caveat(description.caveat, positive))
