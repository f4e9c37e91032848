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
