"""The rows of a user's training file that their test file would give away."""

from copy import copy
from itertools import chain
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.util import hash_array

from dtp.detector.fitting.checks import input_columns
from dtp.detector.fitting.groups import find_copies
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.numbers import parse_numbers
from dtp.detector.tables.table import Table, codes
from dtp.hmil.folding import fold

_BLANK = float(hash_array(np.array([""], object))[0])


def in_test_file(train: Labelled, test: Labelled) -> NDArray[np.bool_]:
    """Which training rows are copies of a test row, or in a group that the test rows have too."""
    both: Any = copy(train)
    both.positive = np.append(train.positive, test.positive)
    if train.source.holds_documents:
        both.documents = lambda rows: chain(train.documents(rows), test.documents(rows))
        columns = input_columns(both)
    else:
        names = [name for name in train.inputs if fold(name) in map(fold, test.table.columns)]
        columns = map(codes, np.hstack([_values(train.table, names), _values(test.table, names)]))
    copies = find_copies(columns, both.positive).together
    shared = np.isin(copies[: len(train.positive)], copies[len(train.positive) :])
    if group := test.roles.group:
        own, tested = (_values(data.table, [group])[0] for data in (train, test))
        shared |= np.isin(own, tested[tested != _BLANK])
    return shared


def _values(table: Table, names: list[str]) -> NDArray[np.float64]:
    """Each cell's number, or else its text's hash, since one file may spell 1 as 1.0."""
    values = np.empty((len(names), len(table)))
    for column, name in zip(values, map(table.find, names), strict=True):
        texts = np.asarray(pc.fill_null(pc.utf8_lower(table.cells(name)), ""))
        numbers = parse_numbers(table, name).values
        column[:] = np.where(abs(numbers) < 2**53, numbers, hash_array(texts))
    return values
