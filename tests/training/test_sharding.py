"""Two real processes make the one-process update."""

import sys

import numpy as np
import pytest
import torch
import torch.distributed as dist
import toys

import dtp
from baselines.ico import ICO

# With the plain step, the second process's share of a batch holds no positive.
CASES = [
    (dtp.DeepTopPush, {}),
    (dtp.DeepTopPush, {"shortcuts": False}),
    (dtp.DeepTopPush, {"chunk_size": 2}),
    (dtp.PatMatNP, {"batch_size": 2}),  # one negative: the second process has nothing to score
    (dtp.BalancedCrossEntropy, {"optimizer": "adam"}),
    (lambda: ICO(0.1, 1.0), {"lr": 0.01}),  # scores rows and takes gradients of its own
    (lambda: ICO(0.1, 1.0), {"lr": 0.01, "chunk_size": 3}),
]


def all_weights():
    labels, weights, delayed_won = toys.samples(toys.CONV, rows=80)[1], [], 0
    for loss, changes in CASES:
        learner = toys.double_learner(loss(), **{"lr": 1e-4, **changes})
        for rows in torch.from_numpy(
            dtp.BalancedSampler(labels, learner.recipe.batch_size).epoch(0)[:10]
        ):
            learner.step(rows)
            delayed_won += loss is dtp.DeepTopPush and learner.loss.delayed.inputs not in rows
        weights += [array.ravel() for array in learner.weights().values()]
    assert delayed_won
    return np.concatenate(weights)


def worker(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    np.save(f"{folder}/{rank}.npy", all_weights())
    dist.destroy_process_group()


@pytest.mark.slow
def test_two_processes_make_the_one_process_update(tmp_path):
    workers = toys.in_two_processes(__file__, tmp_path)
    expected = all_weights()
    assert [process.wait(timeout=300) for process in workers] == [0, 0]
    for rank in "01":
        np.testing.assert_allclose(np.load(tmp_path / f"{rank}.npy"), expected, rtol=0, atol=1e-12)


if __name__ == "__main__":
    worker(int(sys.argv[1]), sys.argv[2])
