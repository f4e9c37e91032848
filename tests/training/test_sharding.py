"""Two real processes make the one-process update."""

import os
import subprocess
import sys

import numpy as np
import torch
import torch.distributed as dist
import toys

import dtp
from dtp.trainer.learner import TorchLearner, array_fetch
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe

# With the plain step, the second process's share of a batch holds no positive.
CASES = [
    (dtp.DeepTopPush, {}),
    (dtp.DeepTopPush, {"shortcuts": False}),
    (dtp.DeepTopPush, {"chunk_size": 2}),
    (dtp.PatMatNP, {"batch_size": 2}),  # one negative: the second process has nothing to score
    (dtp.BalancedCrossEntropy, {"optimizer": "adam"}),
]


def all_weights():
    inputs, labels = toys.samples(toys.CONV, rows=80)
    fetch, weights, delayed_won = array_fetch(inputs), [], 0
    for loss, changes in CASES:
        recipe = Recipe(**{"lr": 1e-4, "batch_size": 8, **changes})
        model = Network(toys.CONV, inputs.shape[1:], 1).double()
        learner = TorchLearner(model, loss(), lambda rows: fetch(rows).double(), recipe)
        for rows in torch.from_numpy(dtp.BalancedSampler(labels, recipe.batch_size).epoch(0)):
            learner.step(rows)
            delayed_won += loss is dtp.DeepTopPush and learner.loss.delayed.inputs not in rows
        weights += [array.ravel() for array in learner.weights().values()]
    assert delayed_won
    return np.concatenate(weights)


def worker(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    np.save(f"{folder}/{rank}.npy", all_weights())
    dist.destroy_process_group()


def test_two_processes_make_the_one_process_update(tmp_path):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, __file__]
    workers = [subprocess.Popen([*command, rank, tmp_path], env=environment) for rank in "01"]
    expected = all_weights()
    assert [process.wait(timeout=300) for process in workers] == [0, 0]
    for rank in "01":
        np.testing.assert_allclose(np.load(tmp_path / f"{rank}.npy"), expected, rtol=0, atol=1e-12)


if __name__ == "__main__":
    worker(int(sys.argv[1]), sys.argv[2])
