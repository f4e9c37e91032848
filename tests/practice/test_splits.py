import numpy as np
import pytest

from dtp.detector.fitting.groups import Groups, find_copies
from dtp.detector.fitting.splits import split_for_threshold


def labels(negatives, positives):
    return np.random.default_rng(0).permutation(np.arange(negatives + positives) < positives)


def parts(positive, groups=None, times=None):
    ids = np.arange(len(positive)) if groups is None else groups
    groups = Groups(
        ids, ids if times is None or groups is not None else times, np.zeros(len(ids), bool)
    )
    split = split_for_threshold(positive, groups, 0.01, 0.05, 1, times=times)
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
    found = parts(labels(2700, 300), times=times)
    train, validation, held_out = (times[rows] for rows in found)
    assert train.max() < validation.min() <= validation.max() < held_out.min()
    assert 0.25 <= len(held_out) / 3000 < 0.35


@pytest.mark.parametrize("with_times", [False, True])
def test_a_group_stays_on_one_side(with_times):
    groups = np.sort(np.random.default_rng(1).integers(200, size=3000))
    times = np.arange(3000) if with_times else None
    found = [set(groups[rows]) for rows in parts(labels(2900, 100), groups=groups, times=times)]
    assert sum(map(len, found)) == 200
    assert (min(found[2]) > max(found[0])) == with_times


def copies_among(table, positive=None):
    columns = (np.unique(column, return_inverse=True)[1] for column in table.T)
    return find_copies(columns, labels(len(table) - 100, 100) if positive is None else positive)


@pytest.mark.parametrize("values", [(2,), (4, 3), (5, 5, 5, 5), (3000, 4), (2000, 50, 2, 2)])
@pytest.mark.parametrize("with_counter", [False, True])
def test_rows_that_are_equal_by_chance_are_no_copies(values, with_counter):
    table = np.random.default_rng(0).integers(values, size=(3000, len(values)))
    assert len(np.unique(table, axis=0)) < 3000
    found = copies_among(np.column_stack([table, np.arange(3000) * with_counter]))
    assert found.ids.tolist() == list(range(3000))
    assert not found.placeholder.any()


def test_rows_that_share_a_shop_and_its_town_are_no_copies():
    random = np.random.default_rng(0)
    shops = random.integers(80, size=3000)
    found = copies_among(np.column_stack([shops, shops + 7, random.random(3000)]))
    assert found.ids.tolist() == list(range(3000))


@pytest.mark.parametrize("times", [2, 6])
@pytest.mark.parametrize("values", [(10**9,), (3000, 4), (2000, 50, 2, 2), (2,) * 30])
def test_copies_stay_on_one_side_and_count_once(values, times):
    table = np.tile(np.random.default_rng(0).integers(values, size=(700, len(values))), (times, 1))
    positive = np.tile(labels(600, 100), times)
    groups = copies_among(table, positive)
    assert groups.ids.tolist() == groups.ids[:700].tolist() * times
    assert len(set(groups.ids)) >= 0.998 * len(np.unique(table, axis=0))
    train, validation, held_out = parts(positive, groups.ids)
    assert set(groups.ids[train]).isdisjoint(groups.ids[np.append(validation, held_out)])
    assert len(set(groups.ids[held_out[~positive[held_out]]])) >= 299


STAMPS = {
    "a counter": lambda rows: rows,
    "a stamp with ties": lambda rows: rows * 2 // 3,
    "the day of the export": lambda rows: rows * 10 // len(rows),
    "noise and a counter": lambda rows: np.column_stack([np.sin(rows), rows]),
}


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize(("distinct", "times"), [(600, 10), (80, 50), (40, 200)])
def test_a_stamp_hides_no_copies(stamp, distinct, times):
    originals = np.tile(np.arange(distinct), times)
    table = np.random.default_rng(0).normal(size=(distinct, 3))[originals]
    table = np.column_stack([table, STAMPS[stamp](np.arange(len(table)))])
    assert copies_among(table, originals % 5 == 0).ids.tolist() == originals.tolist()


def test_a_stamp_hides_no_copy_in_a_file_with_few():
    originals = np.arange(1050) % 1000
    table = np.random.default_rng(0).normal(size=(1000, 3))[originals]
    found = copies_among(np.column_stack([table, np.arange(1050)]), originals % 5 == 0)
    assert found.ids.tolist() == originals.tolist()
