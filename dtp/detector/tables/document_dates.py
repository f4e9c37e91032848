"""The network reads a document's date as text, so each top-level one gets a single spelling."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dtp.detector.tables.dates import DATE, is_day_first, read_dates
from dtp.detector.tables.reading import read_table, stream_table
from dtp.detector.tables.source import Source
from dtp.detector.tables.table import Table
from dtp.hmil.folding import fold

#: By each folded key that holds dates, whether the day comes first, if that is known.
DateKeys = dict[str, bool | None]


def date_keys(source: Source, hidden: Sequence[str]) -> tuple[Table, DateKeys]:
    """The keys that hold nothing but dates, and a table of the whole file that has them."""

    def among(table: Table) -> list[str]:
        shaped = {name: pc.match_substring_regex(table.cells(name), DATE) for name in table.columns}
        return [n for n in shaped if pc.all(shaped[n]).as_py() and fold(n) not in map(fold, hidden)]

    table = read_table(source, [], among(next(stream_table(source, []))).__contains__)
    return table, {fold(name): is_day_first(table, name) for name in among(table)}


def with_plain_dates(documents: Iterable[Any], table: Table, keys: DateKeys) -> Iterator[Any]:
    """The table has a row for each document."""
    plain = {}
    for name in table.columns:
        if (key := fold(name)) in keys:
            seconds = read_dates(table, name, is_day_first(table, name, keys[key]))
            plain[key] = np.datetime_as_string(seconds.astype("M8[s]")).tolist()
    for row, document in enumerate(documents):
        known = {key: dates[row] for key, dates in plain.items() if dates[row] != "NaT"}
        yield {k: known.get(fold(str(k)), v) for k, v in document.items()} if known else document
