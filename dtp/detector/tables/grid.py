"""From rows of cells, as a text file or a sheet has them, to named columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from dtp.detector.tables.header import TOP_ROWS, UNNAMED, Row, is_blank, read_header
from dtp.detector.tables.source import Source, counted, quoted
from dtp.detector.tables.table import PADDING, Cells, blocks, trimmed
from dtp.hmil.folding import fold

Chunk = tuple[dict[str, Cells], NDArray[np.int64]]


def chunks(
    source: Source, rows: Iterator[Row], wanted: Sequence[str], *, ragged: bool
) -> Iterator[Chunk]:
    """`ragged` says that a row may end early, because the format leaves out empty cells."""
    top = list(islice(rows, TOP_ROWS))
    if all(is_blank(cells) for _, cells in top):
        raise source.error("the file is empty; export it again")
    names, used = read_header(source, top, wanted, ragged)
    return chunks_of_rows(names, _body(source, chain(top[used:], rows), names, ragged))


def chunks_of_rows(names: dict[int, str], rows: Iterable[Row]) -> Iterator[Chunk]:
    """`names` are by position. There is at least one chunk, which may be empty."""
    for block in blocks(rows, len(names), lambda row: (1, sum(map(len, row[1])))):
        numbers = np.array([number for number, _ in block], np.int64)
        columns = list(zip(*(cells for _, cells in block), strict=True))
        yield {name: trimmed(columns[i] if block else ()) for i, name in names.items()}, numbers


def _body(
    source: Source, rows: Iterable[Row], names: dict[int, str], ragged: bool
) -> Iterator[Row]:
    """The rows that hold something, each with one cell for each position of the header."""
    named = {i: fold(name) for i, name in names.items() if not name.startswith(UNNAMED)}
    width, blank = max(names) + 1, 0
    gaps = [position for position in range(width) if position not in names]
    for number, cells in rows:
        if is_blank(cells):
            blank += 1
            continue
        if len(cells) < width and not ragged:
            raise source.error(
                f"it has {counted(len(cells), 'cell')}, from {quoted(cells[0])}, but the header "
                f"has {width}; complete the row, or delete it if it is not data",
                row=number,
            )
        cells += [""] * (width - len(cells))
        for position in chain(gaps, range(width, len(cells))):
            if cells[position].strip(PADDING):
                raise source.error(
                    f"cell {position + 1}, {quoted(cells[position])}, has no name in the header; "
                    "name that column, or put quotes around a cell that holds the separator",
                    row=number,
                )
        if not source.no_header and all(fold(cells[i]) == name for i, name in named.items()):
            problem = "the header is repeated here, as when files are joined; delete this row"
            raise source.error(problem, row=number)
        yield number, cells[:width]
    if blank:
        source.note(f"skipped {counted(blank, 'blank row')}")
