import json
from itertools import chain, islice

import numpy as np
import pytest
from torch.utils.data import DataLoader

from dtp import BalancedSampler

LABELS = np.arange(1000) % 10 == 0


def test_batches_are_balanced_without_repeats_and_reach_every_row():
    sampler = BalancedSampler(LABELS, 32, seed=1)
    assert sampler.epoch(0).shape == (1000 // 32, 32)
    batches = np.concatenate([sampler.epoch(number) for number in range(30)])
    assert LABELS[batches[:, :16]].all() and not LABELS[batches[:, 16:]].any()
    assert all(len(set(batch)) == 32 for batch in batches)
    assert len(np.unique(batches)) == 1000


def test_only_the_seed_and_the_epoch_decide_the_batches():
    first, second = BalancedSampler(LABELS, seed=1), BalancedSampler(LABELS, seed=1)
    first.epoch(0)
    assert np.array_equal(first.epoch(3), second.epoch(3))
    assert not np.array_equal(first.epoch(3), first.epoch(4))
    assert not np.array_equal(first.epoch(3), BalancedSampler(LABELS, seed=2).epoch(3))


def test_a_tiny_set_gives_one_full_batch():
    assert BalancedSampler([1, 0, 0], 8).epoch(0).tolist()[0][:4] == [0] * 4


@pytest.mark.parametrize("workers", [0, 1])
def test_each_pass_of_a_loader_is_the_next_epoch(workers):
    sampler = BalancedSampler(LABELS)
    loader = DataLoader(range(1000), batch_sampler=sampler, num_workers=workers)
    for number in 0, 1:
        assert np.array_equal(np.stack(list(loader)), sampler.epoch(number))


@pytest.mark.parametrize("labels", [[0, 0], [0, 1, 2], [0, np.nan], []])
def test_bad_labels_are_refused(labels):
    with pytest.raises(ValueError, match=r"labels|classes"):
        BalancedSampler(labels)


@pytest.mark.parametrize("world_size", [2, 3])
def test_the_processes_shares_make_up_one_large_balanced_batch(world_size):
    shares = [
        BalancedSampler(LABELS, 8, rank=rank, world_size=world_size).epoch(2)
        for rank in range(world_size)
    ]
    whole = BalancedSampler(LABELS, 8 * world_size).epoch(2)
    assert np.array_equal(np.sort(np.hstack(shares)), np.sort(whole))
    assert all((LABELS[share] == (np.arange(8) < 4)).all() for share in shares)


@pytest.mark.parametrize("given", [{"rank": 1}, {"world_size": 2}, {"rank": 2, "world_size": 2}])
def test_a_rank_that_does_not_fit_is_refused(given):
    with pytest.raises(ValueError, match="rank must be from 0 to world_size - 1"):
        BalancedSampler(LABELS, **given)


@pytest.mark.parametrize("taken", [0, 5, 31, 40])
@pytest.mark.parametrize("sets_epoch", [False, True])
def test_a_loaded_sampler_goes_on_with_the_next_batch(taken, sets_epoch):
    first, second = BalancedSampler(LABELS), BalancedSampler(LABELS)
    stream = chain(first, first, first)
    list(islice(stream, taken))
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    resumed = []
    for epoch in range(taken // 31, 3):
        if sets_epoch:
            second.set_epoch(epoch)
        resumed += second
    assert resumed == list(stream)


def test_set_epoch_chooses_the_next_pass():
    sampler = BalancedSampler(LABELS)
    for number in 7, 7, 2:
        sampler.set_epoch(number)
        assert list(sampler) == sampler.epoch(number).tolist()


def test_the_state_of_a_sampler_with_longer_epochs_is_refused():
    with pytest.raises(ValueError, match="same labels, batch_size and world_size"):
        BalancedSampler(LABELS).load_state_dict({"epoch": 0, "batch": 31})
