import numpy as np
import pytest

from dtp.detector.fitting.copies import find_copies
from dtp.detector.fitting.splits import split_for_threshold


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


def copies_among(table):
    columns = (np.unique(column, return_inverse=True)[1] for column in table.T)
    return find_copies(columns, len(table))


@pytest.mark.parametrize("values", [(2,), (4, 3), (5, 5, 5, 5), (3000, 4), (2000, 50, 2, 2)])
def test_rows_that_are_equal_by_chance_are_no_copies(values):
    table = np.random.default_rng(0).integers(values, size=(3000, len(values)))
    assert len(np.unique(table, axis=0)) < 3000
    assert copies_among(table).tolist() == list(range(3000))


@pytest.mark.parametrize("times", [2, 6])
@pytest.mark.parametrize("values", [(10**9,), (3000, 4), (2000, 50, 2, 2), (2,) * 30])
def test_copies_stay_on_one_side_and_count_once(values, times):
    table = np.tile(np.random.default_rng(0).integers(values, size=(700, len(values))), (times, 1))
    copies, positive = copies_among(table), np.tile(labels(600, 100), times)
    assert len(set(copies)) == len(np.unique(table, axis=0))
    split = split_for_threshold(positive, 0.01, 0.05, 1, copies=copies)
    assert set(copies[split.train]).isdisjoint(copies[np.append(split.validation, split.held_out)])
    assert len(set(copies[split.held_out[~positive[split.held_out]]])) >= 299
