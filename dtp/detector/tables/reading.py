"""Any supported file as tables: streamed in chunks, or whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtp.detector.tables import grid
from dtp.detector.tables.decimal_marks import DecimalMarks
from dtp.detector.tables.delimited import read_delimited
from dtp.detector.tables.documents import read_documents
from dtp.detector.tables.parquet import read_parquet
from dtp.detector.tables.source import Source
from dtp.detector.tables.table import Table, trimmed, unescaped

_TOTAL = r"(?i)^((grand|sub)[ -]?)?(totals?|sum|summe|gesamt)\s*:?$"


def stream_table(source: Source, wanted: Sequence[str]) -> Iterator[Table]:
    """The file's rows in order. The `wanted` names only help to find the header and the sheet."""
    chunks, separator = _chunks(source, wanted)
    marks = None
    for columns, rows in chunks:
        if tuple(columns)[-2:] == grid.ADDED_BY_SCORE:
            names = unescaped(trimmed(list(columns))).to_pylist()
            columns = dict(zip(names, map(unescaped, columns.values()), strict=True))
        marks = marks or DecimalMarks(columns, source.decimal, "," if separator == ";" else ".")
        table = Table(source, columns, rows, marks)
        if len(table) and not source.holds_documents:
            _note_totals(table)
        yield table


def read_table(source: Source, wanted: Sequence[str], keeps: Callable[[str], Any] = bool) -> Table:
    """The whole file, which must have the `wanted` columns, with the others that it `keeps`."""
    parts: list[Table] = []
    for part in stream_table(source, wanted):
        if not len(part):
            raise source.error("it has no rows of data; export it again")
        found = set(map(part.find, wanted))
        kept = {name: cells for name, cells in part.columns.items() if name in found or keeps(name)}
        parts.append(replace(part, columns=kept))
    first = parts[0]
    columns = {name: pa.chunked_array([p.columns[name] for p in parts]) for name in first.columns}
    return replace(first, columns=columns, rows=np.concatenate([part.rows for part in parts]))


def _note_totals(table: Table) -> None:
    """A total has that word in a cell, and is the last row or has many empty cells."""
    empty = sum(np.asarray(pc.equal(cells, ""), int) for cells in table.columns.values())
    suspects = np.union1d(np.flatnonzero(empty >= len(table.columns) / 3), [len(table) - 1])
    for name, cells in table.columns.items():
        found = suspects[np.asarray(pc.match_substring_regex(cells.take(suspects), _TOTAL), bool)]
        # Where most rows with the word are ordinary ones, it is a category.
        if len(found) and pc.match_substring_regex(cells, _TOTAL).true_count <= len(found):
            table.source.note(
                f"row {table.rows[found[0]]} looks like a total, by its {name!r}, but is read as "
                "any other row; delete it if it is not data"
            )


def _chunks(source: Source, wanted: Sequence[str]) -> tuple[Iterator[grid.Chunk], str]:
    """The chunks and, of a text file, the separator. The content tells the format, bar JSON."""
    if not source.path.is_file():
        raise source.error("there is no such file; check the path, and give no folder or pipe")
    if source.holds_documents:
        return read_documents(source, wanted), ""
    with source.path.open("rb") as file:
        start = file.read(5)
    if start == b"PAR1\x15" or source.path.suffix.lower() == ".parquet":
        return read_parquet(source), ""
    if start.startswith(b"PK\x03\x04"):
        from dtp.detector.tables.workbook import read_workbook

        return grid.chunks(source, read_workbook(source, wanted), wanted, ragged=True), ""
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise source.error("it is an old or password-protected workbook; save it as xlsx or CSV")
    if start.startswith(b'{"'):
        raise source.error("it looks like JSON; give it a name that ends in .jsonl")
    rows, separator = read_delimited(source, wanted)
    return grid.chunks(source, rows, wanted, ragged=False), separator
