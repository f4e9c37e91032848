"""From rows of cells, as a text file or a sheet has them, to named columns.

Most of that is to find the row that names the columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp.detector.tables.source import Source, counted, listed, quoted
from dtp.detector.tables.table import PADDING, Cells, blocks, trimmed
from dtp.hmil.folding import fold

Chunk = tuple[dict[str, Cells], NDArray[np.int64]]
#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]

#: The header is looked for among this many rows.
TOP_ROWS = 100
UNNAMED = "unnamed column"
#: The name of a column that identifies rows, or whom they are about.
IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(u?u?id|index)$|^unnamed(:| column) \d+$)|[a-z]I[Dd]$"
    r"|(?i:^(customer|client|user|account|patient|subject)[\W_]?(id|no|nr|number|key)?$)"
)
ADDED_BY_SCORE = ("score", "flagged")
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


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


class Header(NamedTuple):
    position: int
    matches: int  # of the wanted names
    regularity: float  # the share of the rows below it that have as many cells


def find_header(top: Sequence[Row], wanted: Sequence[str]) -> Header:
    """The first row with the most wanted names that is, unlike a title, as wide as the table."""
    names = set(map(fold, wanted))
    filled = [len(_filled(cells)) for _, cells in top]
    if not any(filled):
        return Header(0, 0, 0.0)
    usual = Counter(count for count in reversed(filled) if count).most_common(1)[0][0]
    matches = [len(names.intersection(map(fold, cells))) for _, cells in top]
    position = max(range(len(top)), key=lambda i: (matches[i], filled[i] > usual / 2))
    width = len(top[position][1])
    below = [len(top[i][1]) == width for i in range(position + 1, len(top)) if filled[i]]
    return Header(position, matches[position], sum(below) / len(below) if below else 1.0)


def read_header(
    source: Source, top: Sequence[Row], wanted: Sequence[str], ragged: bool
) -> tuple[dict[int, str], int]:
    """The names by position, without columns that have no name and no values, and the rows used."""
    if source.no_header and tuple(top[0][1][-2:]) != ADDED_BY_SCORE:  # `score` writes one
        width = max(len(cells) for _, cells in top if not is_blank(cells))
        return {position: str(position + 1) for position in range(width)}, 0
    first = last = find_header(top, wanted).position
    for upper in (first, first - 1):
        if upper >= 0 and _is_two_rows(top[upper : upper + 4]):
            first, last = upper, upper + 1
            break
    number, below = top[last][0], [cells for _, cells in top[last + 1 :]]
    pairs = zip_longest(top[first][1], top[last][1], fillvalue="")
    header = [lower.strip(PADDING) or upper.strip(PADDING) for upper, lower in pairs]
    _check_is_no_data(source, number, header, below, wanted)
    if not ragged and _has_row_names(source, number, header, below):
        source.note("each row starts with a name that the header does not list, as R saves it")
        header.insert(0, "")

    names = {}
    for position, name in enumerate(header):
        if name or not is_blank(_column(below, position)):
            names[position] = name or f"{UNNAMED} {position + 1}"
    check_unique(source, names.values(), number)
    if titles := [cells for _, cells in top[:first] if not is_blank(cells)]:
        title = quoted(" ".join(titles[0]).strip())
        source.note(f"the header is row {number}; skipped what stands above it, from {title}")
    if first < last:
        source.note(f"the header is row {number}, and the row above it where that has no name")
    return names, last + 1


def check_unique(source: Source, names: Iterable[str], row: int | None = None) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(
            f"the header repeats {listed(repeated)}; give each column a name of its own", row=row
        )


def is_blank(cells: Iterable[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in cells)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_two_rows(rows: Sequence[Row]) -> bool:
    """Whether the first two fill each other's gaps, as the merged cells of a header do."""
    if len(rows) < 3:
        return False
    upper, lower, *data = (cells for _, cells in rows)
    above, below = _filled(upper), _filled(lower)
    names_numbers = any(any(map(is_number, _column(data, position))) for position in below)
    is_title = len(above) < 2 or above - below == {0} < above  # over an unnamed first column
    has_numbers = any(map(is_number, upper + lower))
    return bool(above - below and below - above) and names_numbers and not (is_title or has_numbers)


def _has_row_names(source: Source, number: int, header: list[str], below: list[list[str]]) -> bool:
    """Whether the one cell that each row has beyond the header is its first, and not its last."""
    rows = [cells for cells in below if not is_blank(cells)]
    if {len(cells) for cells in rows} != {len(header) + 1}:
        return False
    names, ends_empty = _column(rows, 0), is_blank(_column(rows, len(header)))
    has_fractions = any(is_number(name) and not name.isdecimal() for name in names)
    is_own_column = ends_empty and IDENTIFIER.search(header[0])
    if len(set(names)) < len(names) or has_fractions or is_own_column:
        return False
    count_rows = names == [str(row + 1) for row in range(len(names))]
    if not count_rows and (ends_empty or all(map(is_number, names))):
        problem = "each row has one cell more than the header; name the first or the last column"
        raise source.error(problem, row=number)
    return True


def _check_is_no_data(
    source: Source, number: int, header: list[str], below: list[list[str]], wanted: Sequence[str]
) -> None:
    """Stop if most cells resemble their columns, unless a wanted one is plainly a name."""
    names = list(map(fold, header))
    numbers = [int(name) for name in names if name.isdecimal() and len(name) < 10]
    steps = {after - before for before, after in pairwise(numbers)}
    is_numbered = steps == {1} or (len(steps) == 1 and len(numbers) > 2 and 0 not in steps)
    found = [name for name in wanted if fold(name) in names]
    # A small whole number may be a cell by chance, but several other names are not.
    is_named = len(found) > max(len(wanted) / 2, 2 if "".join(found).isdecimal() else 1)
    if is_numbered or is_named:
        return
    rows = [row for cells in below if (row := list(map(fold, cells))) != names]

    def resembles(position: int, name: str) -> bool:
        column = _column(rows, position)
        return name in column or (is_number(name) and any(map(is_number, column)))

    like_data = {name: resembles(position, name) for position, name in enumerate(names) if name}
    mostly = sum(like_data[name] for name in names if name) > sum(map(bool, names)) / 2
    if mostly and all(like_data.get(fold(name), True) for name in wanted):
        raise source.error(
            f"this row, from {quoted(header[0])}, looks like data and not like a header; add a "
            f"header, or pass {source.option('no_header')} and call the columns 1, 2 and so on",
            row=number,
        )


def _filled(cells: Sequence[str]) -> set[int]:
    return {position for position, cell in enumerate(cells) if cell.strip(PADDING)}


def _column(rows: Iterable[list[str]], position: int) -> list[str]:
    return [cells[position] for cells in rows if position < len(cells)]
