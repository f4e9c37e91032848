"""Small networks and datasets of the real ones' form."""

import os
import subprocess
import sys

import numpy as np
import pytest

from data.order import Description
from data.prepared import save_split, seal
from dtp.trainer.recipe import Recipe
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


def double_learner(loss, network=CONV, **recipe):
    """On `samples(network)`, in float64, where rounding hides no fault."""
    from dtp.trainer.learner import Learner, array_fetch  # here, since they import torch
    from dtp.trainer.networks import Network

    inputs, labels = samples(network)
    recipe, fetch = Recipe(**{"lr": 1e-3, "batch_size": 8, **recipe}), array_fetch(inputs)
    model = Network(network, inputs.shape[1:], 1, recipe.shortcuts).double()
    return Learner(model, loss, lambda rows: fetch(rows).double(), recipe, labels=labels)


def stopped_and_resumed(run, folder, monkeypatch):
    """What `run(**options of train)` gives when it is stopped within an epoch, and run again."""
    monkeypatch.setattr("dtp.trainer.loop.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("dtp.trainer.loop.BLOCK_SAMPLES", 64)

    def stop(progress, total):
        if progress.steps == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(checkpoint=folder / "state", report=stop)
    return run(checkpoint=folder / "state", report=stop)


def loopback_environment():
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "GLOO_SOCKET_IFNAME": loopback}


def in_two_processes(script, folder):
    """Start `script RANK FOLDER` twice. They meet through a file in the folder."""
    commands = [[sys.executable, script, rank, folder] for rank in "01"]
    return [subprocess.Popen(command, env=loopback_environment()) for command in commands]
