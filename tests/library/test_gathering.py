"""Under DistributedDataParallel, two real processes make one process's update on their batch."""

import sys
import warnings

import pytest
import torch
import torch.distributed as dist
import toys
from torch.nn.parallel import DistributedDataParallel

import dtp

LOSSES = {
    "deeptoppush": dtp.DeepTopPush,
    "toppush": dtp.TopPush,
    "patmat_np": lambda: dtp.PatMatNP(0.4),
    "rec_at_k": lambda: dtp.RecAtK(3),
    "prec_at_rec": lambda: dtp.PrecAtRec(0.5),
    "cross_entropy": dtp.BalancedCrossEntropy,
}
STEPS, ROWS = 24, 10

pytestmark = pytest.mark.slow  # it starts two processes


def trained(loss, rank=None):
    """The shares are uneven, and often lack a class. Without a `rank`, on the whole batches."""
    torch.manual_seed(0)
    model = torch.nn.Linear(3, 1).double()
    forward = model if rank is None else DistributedDataParallel(model)
    memory = loss.delayed.parts if isinstance(loss, dtp.DeepTopPush) else {}
    optimizer, delayed = torch.optim.SGD(model.parameters(), 0.01), []
    for step in range(STEPS):
        x, labels = torch.randn(ROWS, 3).double(), (torch.rand(ROWS) < 0.4).long()
        labels[step % ROWS] = -100
        cut = 1 + step % (ROWS - 1)
        share = {None: slice(None), 0: slice(cut), 1: slice(cut, None)}[rank]
        parts = {"x": x, "mask": x > -1, "place": torch.arange(ROWS) + ROWS * step}
        inputs, labels = loss.enhance({k: v[share] for k, v in parts.items()}, labels[share])
        optimizer.zero_grad()
        loss(forward(inputs["x"] * inputs["mask"]), labels).backward()
        optimizer.step()
        delayed += [v.item() for k, v in memory.items() if "place" in k]
    return {"weights": model.state_dict(), "memory": memory, "delayed": delayed}


def worker(rank, folder):
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        found = {name: trained(make(), rank) for name, make in LOSSES.items()}
        found["apart"] = trained(dtp.DeepTopPush(gather=False), rank)
        list(dtp.BalancedSampler([0, 1], rank=rank, world_size=2))
        found["said when told"] = [str(warning.message) for warning in said]
        said.clear()
        sampler = dtp.BalancedSampler([0, 1])
        list(sampler), list(sampler)
        found["said"] = [str(warning.message) for warning in said]
    with pytest.raises(ValueError, match="every process needs a sample"):
        dtp.TopPush()(torch.zeros(rank), torch.zeros(rank))
    if rank == 0:  # evaluation must not wait for the other process
        with torch.no_grad():
            dtp.TopPush()(torch.zeros(2), torch.arange(2))
    torch.save(found, f"{folder}/{rank}.pt")
    dist.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    assert [each.wait(timeout=300) for each in toys.in_two_processes(__file__, folder)] == [0, 0]
    return [torch.load(folder / f"{rank}.pt") for rank in "01"]


@pytest.mark.parametrize("name", LOSSES)
def test_by_default_the_processes_make_the_update_of_one_process(name, ranks):
    expected = trained(LOSSES[name]())
    for found in ranks:
        torch.testing.assert_close(found[name], expected, rtol=0, atol=1e-12)


def test_the_delayed_sample_was_kept_and_replaced_and_gathering_mattered(ranks):
    together, apart = ranks[0]["deeptoppush"], ranks[0]["apart"]
    assert 2 < len(set(together["delayed"])) < STEPS - 2
    assert (together["weights"]["weight"] - apart["weights"]["weight"]).abs().max() > 1e-3


def test_a_sampler_that_was_not_told_warns_once(ranks):
    for found in ranks:
        (sampler,) = found["said"]
        assert "world_size" in sampler and not found["said when told"]


if __name__ == "__main__":
    worker(int(sys.argv[1]), sys.argv[2])
