"""Small networks and datasets of the real ones' form."""

import numpy as np

from data.order import Description
from data.prepared import save_split, seal
from workflow.methods import METHODS

FIVE_METHODS = ["baseline", "deeptoppush", "patmat_np", "tfco", "ap_perf"]


def block(channels, kernel, padding):
    conv = {"layer": "conv", "channels": channels, "kernel": kernel, "padding": padding}
    return [conv, {"layer": "relu"}, {"layer": "max_pool", "size": 2}]


def dense(units):
    return {"layer": "dense", "units": units}


CONV = [*block(3, 3, 0), *block(4, 3, 1), {"layer": "flatten"}, dense(6), dense(1)]
BATCH_NORM = [dense(6), {"layer": "sigmoid"}, {"layer": "batch_norm"}, dense(1)]
DROPOUT = [dense(6), {"layer": "relu"}, {"layer": "dropout", "rate": 0.3}, dense(1)]
PLAIN = [dense(6), {"layer": "relu"}, dense(1)]


def samples(network, rows=200, seed=0):
    """Learnable inputs for the network, and their labels."""
    random = np.random.default_rng(seed)
    labels = (np.arange(rows) % 4 == 0).astype(np.uint8)
    if network is CONV:
        pixels = random.integers(0, 200, (rows, 10, 10, 2)) + 15 * labels[:, None, None, None]
        return pixels.astype(np.uint8), labels
    return (random.normal(size=(rows, 5)) + labels[:, None]).astype(np.float32), labels


def prepared(folder, network, rows=200):
    folder.mkdir(parents=True)
    for seed, split in enumerate(("train", "test")):
        inputs, labels = samples(network, rows, seed)
        save_split(folder, split, labels, inputs=inputs)
    return seal(folder, "toy", "arrays", Description(network, "a few", "none"))


def settings_of(method, **changes):
    base = {"dataset": "toy", "method": method, "seed": 1, "epochs": 2, "lr": 0.01}
    return {**base, **METHODS[method].settings, **changes}
