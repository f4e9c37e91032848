"""From rows of cells, as a text file or a sheet has them, to a header and columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp.tables.source import Source, counted, fold, listed, quoted
from dtp.tables.table import PADDING, Cells, chunk_rows, trimmed

#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]
Chunk = tuple[dict[str, Cells], NDArray[np.int64]]

#: The header is looked for among this many rows.
TOP_ROWS = 100
UNNAMED = "unnamed column"


class Header(NamedTuple):
    position: int
    matches: int  # of the wanted names
    regularity: float  # the share of the rows below it that have as many cells


def find_header(top: Sequence[Row], wanted: Sequence[str]) -> Header:
    """The first row with the most wanted names that is, unlike a title, as wide as the table."""
    names = set(map(fold, wanted))
    filled = [sum(bool(cell.strip(PADDING)) for cell in cells) for _, cells in top]
    if not any(filled):
        return Header(0, 0, 0.0)
    usual = Counter(count for count in reversed(filled) if count).most_common(1)[0][0]
    matches = [len(names.intersection(map(fold, cells))) for _, cells in top]
    position = max(range(len(top)), key=lambda i: (matches[i], filled[i] > usual / 2))
    width = len(top[position][1])
    below = [len(top[i][1]) == width for i in range(position + 1, len(top)) if filled[i]]
    return Header(position, matches[position], sum(below) / len(below) if below else 1.0)


def chunks(
    source: Source, rows: Iterator[Row], wanted: Sequence[str], *, ragged: bool
) -> Iterator[Chunk]:
    """`ragged` says that a row may end early, because the format leaves out empty cells."""
    top = list(islice(rows, TOP_ROWS))
    if all(_is_blank(cells) for _, cells in top):
        raise source.error("the file is empty; export it again")
    position = find_header(top, wanted).position
    number, header = top[position]
    names = _names(source, number, header, top[position + 1 :])
    if titles := [cells for _, cells in top[:position] if not _is_blank(cells)]:
        first = quoted(" ".join(titles[0]).strip())
        source.note(f"the header is row {number}; skipped what stands above it, from {first}")

    body = _Body(source, names, ragged)
    remaining = body.regular(chain(top[position + 1 :], rows))
    while block := list(islice(remaining, chunk_rows(len(names)))):
        numbers, cells = zip(*block, strict=True)
        columns = list(zip(*cells, strict=True))
        yield {name: trimmed(columns[i]) for i, name in names.items()}, np.array(numbers)
    if body.blank:
        source.note(f"skipped {counted(body.blank, 'blank row')}")


def _names(source: Source, number: int, header: list[str], below: Sequence[Row]) -> dict[int, str]:
    """The columns by position, without those that have neither a name nor values."""
    names = {}
    for position, cell in enumerate(header):
        if name := cell.strip(PADDING):
            names[position] = name
        elif not _is_blank(chain.from_iterable(row[position : position + 1] for _, row in below)):
            names[position] = f"{UNNAMED} {position + 1}"
    check_unique(source, names.values(), number)
    return names


def check_unique(source: Source, names: Iterable[str], row: int | None = None) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(
            f"the header repeats {listed(repeated)}; give each column a name of its own", row=row
        )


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
            if _is_blank(cells):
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
        return all(fold(cells[i]) == self._folded[i] for i in named)


def _is_blank(cells: Iterable[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in cells)
