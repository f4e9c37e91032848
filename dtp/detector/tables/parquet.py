"""Parquet files and DataFrames, with typed values turned to the text that a CSV would hold."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dtp.detector.tables.decimal_marks import AMBIGUOUS_POINT, DecimalMarks
from dtp.detector.tables.grid import UNNAMED, Chunk, check_unique
from dtp.detector.tables.source import Source
from dtp.detector.tables.table import CHUNK_ROWS, PADDING, Cells, Table, blocks, cell_text, trimmed

BATCH_ROWS = 100  # few, since a row may be large


def read_parquet(source: Source) -> Iterator[Chunk]:
    try:
        with source.path.open("rb") as opened:
            file = pq.ParquetFile(opened, pre_buffer=False, buffer_size=1 << 16)
            names = _names(source, file.schema_arrow.names)
            for name, field in zip(names, file.schema_arrow, strict=True):
                if pa.types.is_nested(field.type):
                    source.note(f"{name!r} is nested and is read as text; JSON lines keep nesting")
            done, batches = 0, file.iter_batches(BATCH_ROWS, use_threads=False)
            for block in blocks(batches, len(names), lambda batch: (len(batch), batch.nbytes)):
                table = pa.Table.from_batches(block, file.schema_arrow)
                texts = (_text(column.combine_chunks()) for column in table.columns)
                yield dict(zip(names, texts, strict=True)), np.arange(done, done + len(table)) + 1
                done += len(table)
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"it cannot be read as Parquet ({error}); write it again") from None


def frame_table(source: Source, data: Any) -> Table:
    """A DataFrame, as it would be read from Parquet."""
    frame, columns = pd.DataFrame(data), {}
    for name, (_, values) in zip(_names(source, frame.columns), frame.items(), strict=True):
        try:
            columns[name] = _text(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # values of several types
            columns[name] = trimmed(list(map(cell_text, values.where(values.notna(), None))))
    head = {name: cells[:CHUNK_ROWS] for name, cells in columns.items()}
    return Table(source, columns, np.arange(len(frame)), DecimalMarks(head, source.decimal, "."))


def _names(source: Source, given: Any) -> list[str]:
    names = [re.sub("^__index_level_.*", "", str(name)).strip(PADDING) for name in given]
    names = [name or f"{UNNAMED} {position}" for position, name in enumerate(names, 1)]
    check_unique(source, names)
    return names


def _text(values: Any) -> Cells:
    try:
        text = pc.fill_null(values.cast(pa.string()), "")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, structs and bytes
        items = values.to_pylist()
        return trimmed(["" if item is None else json.dumps(item, default=str) for item in items])
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        return pc.replace_substring_regex(text, AMBIGUOUS_POINT, r"\10")  # as `cell_text` does
    return pc.utf8_trim(text, PADDING)
