"""Rows that are copies of each other, and so are not independent evidence."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtrc

from dtp.sampling import Rows

#: A repeat is surprising if fewer rows than this are expected to have its values by chance.
SURPRISING = 0.1
#: A table has copies if chance would give as many surprising repeats less often than this.
CHANCE = 0.01
#: A row that occurs more often than both of these is no copy but a common case, which will recur.
COMMON_ROWS, COMMON_SHARE = 10, 0.01


def find_copies(columns: Iterable[NDArray[Any]], rows: int) -> Rows:
    """For each row, the first row that it is a copy of, or itself.

    Each column numbers its distinct values from 0. In a table of a few categories, equal rows are
    separate cases, and to merge them would leave a handful of rows that say nothing of the future.
    """
    seen, pattern = [], np.zeros(rows, np.int64)
    for codes in columns:
        seen.append(codes.astype(np.int32))
        pattern = np.unique(pattern * (int(codes.max()) + 1) + codes, return_inverse=True)[1]
        if pattern.max() == rows - 1:
            return np.arange(rows)
    _, first, equal = np.unique(pattern, return_index=True, return_counts=True)
    expected = np.full(len(first), float(rows))
    for codes in seen:  # as if the columns were independent, judged by the other rows
        expected *= (np.bincount(codes)[codes[first]] - equal) / np.maximum(rows - equal, 1)
    rare = equal <= max(COMMON_ROWS, COMMON_SHARE * rows)
    surprises = int((equal - 1)[rare & (expected < SURPRISING)].sum())
    pairs_by_chance = expected.clip(max=1).sum() / 2
    if not surprises or pdtrc(surprises - 1, pairs_by_chance) > CHANCE:
        return np.arange(rows)
    return np.where(rare[pattern], first[pattern], np.arange(rows))


def counted_once(copies: Rows, values: NDArray[Any]) -> NDArray[np.bool_]:
    """A mask of all rows but the later copies that also have the same value, such as a label."""
    keys = copies * len(copies) + np.unique(values, return_inverse=True)[1]
    once = np.zeros(len(copies), bool)
    once[np.unique(keys, return_index=True)[1]] = True
    return once
