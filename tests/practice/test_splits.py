import numpy as np
import pytest

from dtp.fitting.splits import split_for_threshold


def labels(negatives, positives):
    return np.random.default_rng(0).permutation(np.arange(negatives + positives) < positives)


def parts(positive, **options):
    split = split_for_threshold(positive, 0.01, 0.05, 1, **options)
    found = [split.train, split.validation, split.held_out]
    assert sorted(np.concatenate(found)) == list(range(len(positive)))
    assert all(len(set(positive[rows])) == 2 for rows in found)
    return found


@pytest.mark.parametrize(
    ("negatives", "held"), [(4000, 1000), (600, 299), (499, 299), (400, 200), (3, 1)]
)
def test_the_threshold_gets_the_negatives_that_it_needs_if_they_can_be_spared(negatives, held):
    positive = labels(negatives, 40)
    assert np.bincount(positive[parts(positive)[2]]).tolist() == [held, 10]


def test_the_latest_rows_are_held_out_and_no_moment_is_divided():
    times = np.random.default_rng(1).integers(50, size=3000)
    train, validation, held_out = (times[rows] for rows in parts(labels(2700, 300), times=times))
    assert train.max() < validation.min() <= validation.max() < held_out.min()
    assert 0.25 <= len(held_out) / 3000 < 0.35


@pytest.mark.parametrize("with_times", [False, True])
def test_a_group_stays_on_one_side(with_times):
    groups = np.sort(np.random.default_rng(1).integers(200, size=3000))
    times = np.arange(3000) if with_times else None
    found = [set(groups[rows]) for rows in parts(labels(2900, 100), groups=groups, times=times)]
    assert sum(map(len, found)) == 200
    assert (min(found[2]) > max(found[0])) == with_times
