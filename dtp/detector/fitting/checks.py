"""What would make a fit look better than it is: related rows, and a column that is the label."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dtp import metrics
from dtp.detector.fitting.groups import Groups, Mask, find_copies
from dtp.detector.tables.documents import leaves
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.numbers import parse_numbers
from dtp.detector.tables.table import Cells, Table, cell_text, codes, trimmed
from dtp.sampling import Rows

KEY_BUCKETS = 32  # documents may have any number of keys, which share this many columns
MOST_KEYS = 1000
GIVEAWAY_AUC = 0.998
#: Of each class: the rows on which a column is tried, and the fewest that can show a giveaway.
SAMPLED_ROWS, FEWEST_ROWS = 1000, 20


def groups_in(data: Labelled, scores: Rows | None = None) -> Groups:
    """The groups that the user named, or else those of an identifier and of copies."""
    copies = find_copies(input_columns(data), data.positive, scores)
    ids = together = copies.ids if data.groups is None else data.groups[copies.ids]
    if data.groups is not None and not data.infers_groups:
        ids = together = data.groups
    elif data.times is not None:  # a customer may come back later, but a copy is as old as ever
        earliest = data.times.copy()
        np.minimum.at(earliest, copies.ids, data.times)
        together = codes(earliest[copies.ids])
    if (count := len(np.unique(ids))) < len(ids):
        cause = "are copies of" if data.groups is None else "share a group with"
        data.source.note(f"{len(ids) - count:,} of its rows {cause} another, leaving {count:,}")
    if len(rows := data.table.rows[copies.placeholder]):
        data.source.note(f"{len(rows):,} negatives, such as row {rows[0]}, look like a placeholder")
    return Groups(ids, together, copies.placeholder)


def input_columns(data: Labelled) -> Iterator[Rows]:
    if not data.source.holds_documents:
        return (codes(data.table.columns[name]) for name in data.inputs if not data.is_stamp(name))
    hashes = np.zeros((KEY_BUCKETS, len(data.positive)), np.int64)
    for row, document in enumerate(data.documents(np.arange(len(data.positive)))):
        for key, value in leaves(document):
            bucket = zlib.crc32(key.encode(errors="replace")) % KEY_BUCKETS
            hashes[bucket, row] ^= hash(json.dumps([key, value], sort_keys=True))
    return map(codes, hashes)


def giveaways(data: Labelled, rows: Rows) -> list[str]:
    """The columns or keys of which each alone all but gives the label of these rows."""
    random = np.random.default_rng(0)
    classes = [rows[data.positive[rows] == kind] for kind in (False, True)]
    if min(map(len, classes)) < FEWEST_ROWS:
        return []
    rows = np.sort(np.concatenate([random.permutation(c)[:SAMPLED_ROWS] for c in classes]))
    table, positive = data.table.take(rows), data.positive[rows]
    if data.source.holds_documents:
        flat = [
            {key: ascii(cell_text(value)[:1000])[1:-1] for key, value in leaves(document)}
            for document in data.documents(rows)
        ]
        keys = list(dict.fromkeys(key for each in flat for key in each))[:MOST_KEYS]
        columns = {key: trimmed([each.get(key, "") for each in flat]) for key in keys}
        table = replace(table, columns=columns)
    names = table.columns if data.source.holds_documents else data.inputs
    return [name for name in names if _gives_label(table, name, positive)]


def _gives_label(table: Table, name: str, positive: Mask) -> bool:
    """By its most telling word, or by its size as a number."""
    if metrics.auc(positive, _word_evidence(table.columns[name], positive)) >= GIVEAWAY_AUC:
        return True
    numbers = np.nan_to_num(parse_numbers(table, name).values, nan=-np.inf)
    return abs(metrics.auc(positive, numbers) - 0.5) >= GIVEAWAY_AUC - 0.5


def _word_evidence(cells: Cells, positive: Mask) -> Any:
    """The log odds, among the other rows, of a cell's most telling word or of its whole text."""
    lower = pc.utf8_lower(cells)
    lists = pc.split_pattern_regex(lower, r"[^\pL\pN]+")
    words = np.append(codes(lower), len(cells) + codes(pc.list_flatten(lists)))
    rows = np.append(np.arange(len(cells)), pc.list_parent_indices(lists))
    words, rows = np.divmod(np.unique(words * len(cells) + rows), len(cells))
    pro, contra = (np.bincount(words, of)[words] - of for of in (positive[rows], ~positive[rows]))
    odds = np.log((pro / positive.mean() + 1) / (contra / (~positive).mean() + 1))
    highest, lowest = np.zeros((2, len(cells)))
    np.maximum.at(highest, rows, odds)
    np.minimum.at(lowest, rows, odds)
    return highest + lowest
