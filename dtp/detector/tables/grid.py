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
    body = _Body(source, names, ragged)
    yield from chunks_of_rows(names, body.regular(chain(top[used:], rows)))
    if body.blank:
        source.note(f"skipped {counted(body.blank, 'blank row')}")


def chunks_of_rows(names: dict[int, str], rows: Iterable[Row]) -> Iterator[Chunk]:
    """`names` are by position. There is at least one chunk, which may be empty."""
    for block in blocks(rows, len(names), lambda row: (1, sum(map(len, row[1])))):
        numbers = np.array([number for number, _ in block], np.int64)
        columns = list(zip(*(cells for _, cells in block), strict=True))
        yield {name: trimmed(columns[i] if block else ()) for i, name in names.items()}, numbers


class _Body:
    def __init__(self, source: Source, names: dict[int, str], ragged: bool) -> None:
        self._source, self._names, self._ragged = source, names, ragged
        self._folded = {position: fold(name) for position, name in names.items()}
        self._first = next((i for i in names if not names[i].startswith(UNNAMED)), min(names))
        self._width = max(names) + 1
        self._gaps = [position for position in range(self._width) if position not in names]
        self.blank = 0

    def regular(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows that hold something, each with one cell for each position of the header."""
        for number, cells in rows:
            if is_blank(cells):
                self.blank += 1
                continue
            if len(cells) != self._width or self._gaps:
                cells = self._fitted(number, cells)
            if fold(cells[self._first]) == self._folded[self._first] and self._is_header(cells):
                raise self._source.error(
                    "the header is repeated here, as when files are joined; delete this row",
                    row=number,
                )
            yield number, cells

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        if len(cells) < self._width and not self._ragged:
            raise self._source.error(
                f"it has {counted(len(cells), 'cell')}, from {quoted(cells[0])}, but the header "
                f"has {self._width}; complete the row, or delete it if it is not data",
                row=number,
            )
        cells = cells + [""] * (self._width - len(cells))
        for position in chain(self._gaps, range(self._width, len(cells))):
            if cells[position].strip(PADDING):
                raise self._source.error(
                    f"cell {position + 1}, {quoted(cells[position])}, has no name in the header; "
                    "name that column, or put quotes around a cell that holds the separator",
                    row=number,
                )
        return cells[: self._width]

    def _is_header(self, cells: list[str]) -> bool:
        named = [i for i, name in self._names.items() if not name.startswith(UNNAMED)]
        return not self._source.no_header and all(fold(cells[i]) == self._folded[i] for i in named)
