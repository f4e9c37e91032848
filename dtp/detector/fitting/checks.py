"""What would make a fit look better than it is: repeated rows, and a column that is the label."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp import metrics
from dtp.detector.fitting.copies import find_copies
from dtp.detector.tables.features import is_identifier
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.numbers import parse_numbers
from dtp.detector.tables.table import Table, cell_text, codes, trimmed
from dtp.sampling import Rows

KEY_BUCKETS = 32  # documents may have any number of keys, which share this many columns
MOST_KEYS = 1000
GIVEAWAY_AUC = 0.998
#: Of each class: the rows on which a column is tried, and the fewest that can show a giveaway.
SAMPLED_ROWS, FEWEST_ROWS = 1000, 10


def copies_in(data: Labelled) -> Rows:
    """Copies have the same inputs, time and group."""
    rows = len(data.positive)
    columns: list[Any] = [each for each in (data.times, data.groups) if each is not None]
    if data.source.holds_documents:
        hashes = np.zeros((KEY_BUCKETS, rows), np.int64)
        for row, document in enumerate(data.documents(np.arange(rows))):
            for key, value in document.items():
                bucket = zlib.crc32(key.encode(errors="replace")) % KEY_BUCKETS
                hashes[bucket, row] ^= hash(json.dumps([key, value], sort_keys=True))
        columns += list(hashes)

    def numbered() -> Iterator[NDArray[Any]]:
        yield from (np.unique(column, return_inverse=True)[1] for column in columns)
        for name in [] if data.source.holds_documents else data.inputs:
            if not is_identifier(data.table, name):
                yield codes(data.table.columns[name])

    return find_copies(numbered(), rows)


def giveaways(data: Labelled, rows: Rows) -> list[str]:
    """The columns, or the keys outside lists, of which each alone all but gives the label."""
    random = np.random.default_rng(0)
    classes = [rows[data.positive[rows] == kind] for kind in (False, True)]
    if min(map(len, classes)) < 2 * FEWEST_ROWS:
        return []
    rows = np.sort(np.concatenate([random.permutation(c)[:SAMPLED_ROWS] for c in classes]))
    table, positive = data.table.take(rows), data.positive[rows]
    if data.source.holds_documents:
        flat = [dict(_plain_values(document)) for document in data.documents(rows)]
        keys = list(dict.fromkeys(key for each in flat for key in each))[:MOST_KEYS]
        columns = {key: trimmed([each.get(key, "") for each in flat]) for key in keys}
        table = replace(table, columns=columns)
    names = table.columns if data.source.holds_documents else data.inputs
    return [name for name in names if _gives_label(table, name, positive)]


def _gives_label(table: Table, name: str, positive: NDArray[np.bool_]) -> bool:
    """By its value as a category, judged from the other rows, or by its size as a number."""
    values = codes(pc.utf8_lower(table.columns[name]))
    votes = np.where(positive, 1.0, -1.0)
    others = np.sign(np.bincount(values, votes)[values] - votes)
    if metrics.auc(positive, others) >= GIVEAWAY_AUC:
        return True
    numbers = np.nan_to_num(parse_numbers(table, name).values, nan=-np.inf)
    return abs(metrics.auc(positive, numbers) - 0.5) >= GIVEAWAY_AUC - 0.5


def _plain_values(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _plain_values(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield prefix + key, ascii(cell_text(value)[:100])[1:-1]
