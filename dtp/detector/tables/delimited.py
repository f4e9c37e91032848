"""CSV and its relatives, with whatever separator."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from dtp.detector.tables.header import TOP_ROWS, Row, find_header, is_number
from dtp.detector.tables.lines import encoding_of, read_lines
from dtp.detector.tables.source import Source

SEPARATORS = ",;\t|"
LONGEST_CELL = 10_000_000


def read_delimited(source: Source, wanted: Sequence[str]) -> tuple[Iterator[Row], str]:
    """The rows, and the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    encoding = encoding_of(source)
    top = [line[:LONGEST_CELL] for line in islice(read_lines(source, encoding), TOP_ROWS)]
    separator = _separator(top, [] if source.no_header else wanted)
    return _rows(source, read_lines(source, encoding), separator), separator


def _separator(top: Sequence[str], wanted: Sequence[str]) -> str:
    if top and (stated := re.fullmatch(r'"?sep=(.)"?\s*', top[0], re.IGNORECASE)):
        return stated[1]

    def sort_key(separator: str) -> tuple[int, bool, float, int]:
        try:
            rows = list(enumerate(_reader(top, separator)))
        except csv.Error:
            rows = []
        header = find_header(rows, wanted)
        width = len(rows[header.position][1]) if rows else 0
        return header.matches, width > 1, header.regularity, width

    return max(SEPARATORS, key=sort_key)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(source: Source, lines: Iterator[str], separator: str) -> Iterator[Row]:
    of_this_row: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            of_this_row.append(line)
            yield line

    number, width = 1, 0
    try:
        for cells in _reader(remembered(), separator):
            if len(of_this_row) == 1:
                yield number, cells
                width = len(cells) or width
            else:
                rows = _swallowed_rows(of_this_row, separator, width)
                if not (rows and separator == "\t"):  # many programs write tabs without quoting
                    next(_reader(of_this_row, separator, strict=True))  # raises if it stays open
                if rows:
                    source.note(f"row {number} opens a quote, but whole rows follow, so it is text")
                yield from enumerate(rows or [cells], number)
            number += len(of_this_row)
            of_this_row.clear()
    except csv.Error:
        raise source.error(
            f"a quote opens here and is not closed, or a cell has over {LONGEST_CELL:,} "
            'characters; close the quote, and write a quote within a cell as ""',
            row=number,
        ) from None


def _swallowed_rows(lines: Sequence[str], separator: str, width: int) -> list[list[str]]:
    """The rows between two stray quotes, such as an inch mark. None in a cell of several lines."""
    if width < 2 or any(line.count(separator) < width - 1 for line in lines if line.strip()):
        return []
    rows = []
    for line in lines:
        try:  # each alone, so that its proper quotes still count
            rows.append(next(_reader([line], separator, strict=True), []))
        except csv.Error:
            rows.append(line.rstrip("\n").split(separator))
    filled = [cells for cells in rows if cells]
    if len(filled) < 2 or any(len(cells) != width for cells in filled):
        return []
    # Prose has commas, so there the lines must also agree on a column of numbers.
    numbers = any(all(map(is_number, column)) for column in zip(*filled, strict=True))
    separators = len(filled) * (width - 1)
    return rows if separator == "\t" or separators >= (4 if numbers else 12) else []
