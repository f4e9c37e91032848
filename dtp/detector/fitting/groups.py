"""Rows that belong together, as copies or under one identifier, and so are one piece of evidence.

A column here is an array that numbers its distinct values from 0.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtrc

from dtp.sampling import Rows

Mask = NDArray[np.bool_]

#: A column with no more values than this holds categories, which repeat by their nature.
MOST_CATEGORIES = 30
#: A repeat is surprising if fewer rows than this are expected to have its values by chance.
SURPRISING = 0.1
#: A table has copies if chance would give as many surprising repeats less often than this.
CHANCE = 0.01
#: A row is frequent if it occurs more often than both of these.
FREQUENT_ROWS, FREQUENT_SHARE = 10, 0.01
#: A placeholder occurs this many times as often as the median row, and as chance explains.
PLACEHOLDER_RATIO = 10


class Groups(NamedTuple):
    ids: Rows  # rows with the same number count as one
    together: Rows  # rows with the same number stay on one side of a split
    placeholder: Mask  # negatives such as a blank row, which the future may or may not have

    def take(self, rows: Rows) -> "Groups":
        return Groups(self.ids[rows], self.together[rows], self.placeholder[rows])

    def counted(self, positive: Mask) -> Mask:
        """One random row of each class from each group. Such rows are independent."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(~self.placeholder))
        first = np.unique(2 * self.ids[rows] + positive[rows], return_index=True)[1]
        return np.bincount(rows[first], minlength=len(positive)) > 0

    def effective_size(self) -> int:
        """The rows over the size of a large group: the number of groups, if all are as large.

        Kish's mean size alone would overstate it where the large groups get the high scores.
        """
        ids = self.ids[~self.placeholder]
        sizes = np.bincount(ids)[ids]
        return int(len(ids) / max(sizes.mean(), np.quantile(sizes, 0.9))) if len(ids) else 0


def coarsest_identifier(identifiers: Mapping[str, Rows]) -> str | None:
    """Of the identifiers with many values, each on a few rows, the one with the fewest values."""
    counts = {name: int(column.max()) + 1 for name, column in identifiers.items()}
    grouping = [
        name
        for name, values in counts.items()
        if MOST_CATEGORIES < values < len(identifiers[name]) <= values**2
    ]
    return min(grouping, key=counts.__getitem__, default=None)


def find_copies(columns: Iterable[Rows], positive: Mask, scores: Rows | None = None) -> Groups:
    """Groups of equal rows. If there are `scores`, copies must be equal in those too.

    Copies may differ in a stamp, a counter or the day of an export, so the search is repeated
    without the columns that could be one. What it then finds must also agree in its labels.
    """
    varied = sorted((c.astype(np.int32) for c in columns if c.any()), key=np.max, reverse=True)
    values, rows = np.array([column.max() + 1 for column in varied]), len(positive)

    def copies_in(kept: list[Any]) -> Groups:
        found = _equal_rows(kept, positive)
        # A model gives equal scores to equal inputs, so the inputs alone must point to copies too.
        if scores is None or found.counted(positive).all():
            return found
        return _equal_rows([scores, *kept], positive)

    candidates, extra = [copies_in(varied)], int(scores is not None)
    repeats = values <= rows / 2
    for kept in np.unique([values < rows, repeats, repeats & (values > MOST_CATEGORIES)], axis=0):
        if kept.sum() + extra >= max(2, (~kept).sum()) and not kept.all():
            found = copies_in([varied[position] for position in np.flatnonzero(kept)])
            if _labels_agree(found.ids, positive):
                candidates.append(found)
    return min(candidates, key=lambda groups: groups.counted(positive).sum())


def _equal_rows(columns: list[Rows], positive: Mask) -> Groups:
    """Rows that are equal by chance, as in a table of a few categories, remain separate cases."""
    rows = len(positive)
    own, pattern = np.arange(rows), np.zeros(rows, np.int64)
    for column in columns:
        pattern = np.unique(pattern * (int(column.max()) + 1) + column, return_inverse=True)[1]
        if pattern.max() == rows - 1:
            return Groups(own, own, np.zeros(rows, bool))
    _, first, equal = np.unique(pattern, return_index=True, return_counts=True)
    expected = np.full(len(first), float(rows))
    for column in columns:  # as if they were independent
        left_out = equal if column.max() >= MOST_CATEGORIES else 0  # only other rows are evidence
        expected *= (np.bincount(column)[column[first]] - left_out) / (rows - left_out)

    frequent, surprising = equal > max(FREQUENT_ROWS, FREQUENT_SHARE * rows), expected < SURPRISING
    dominant = frequent & (equal > PLACEHOLDER_RATIO * np.maximum(expected, np.median(equal)))
    surprises = int((equal - 1)[surprising & ~frequent].sum())
    has_copies = surprises > 0 and pdtrc(surprises - 1, expected.clip(max=1).sum() / 2) <= CHANCE
    is_copy = np.where(frequent, surprising & ~dominant, has_copies)
    ids = np.where(is_copy[pattern], first[pattern], own)
    placeholder = dominant[pattern] & ~positive
    if (~placeholder & ~positive).sum() <= MOST_CATEGORIES:  # then it is what a negative looks like
        placeholder[:] = False
    return Groups(ids, ids, placeholder)


def _labels_agree(ids: Rows, positive: Mask) -> bool:
    """Whether most repeated rows of the rarer class have no row of the other class beside them."""
    rarer = positive if positive.mean() <= 0.5 else ~positive
    sizes, of_rarer = np.bincount(ids), np.bincount(ids, rarer)
    return bool(2 * of_rarer[of_rarer < sizes].sum() <= of_rarer[sizes > 1].sum())
