"""CSV and its relatives, with whatever separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from charset_normalizer import from_bytes

from dtp.detector.tables.grid import TOP_ROWS, Row, find_header, is_number
from dtp.detector.tables.source import Source
from dtp.records.packed import DAMAGE, open_unpacked

SEPARATORS = ",;\t|"
LONGEST_CELL = 10_000_000
LONGEST_LINE = 64_000_000
_UNDECODED = re.compile(r"[\udc80-\udcff]")


def read_delimited(source: Source, wanted: Sequence[str]) -> tuple[Iterator[Row], str]:
    """The rows, and the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    encoding = encoding_of(source)
    top = [line[:LONGEST_CELL] for line in islice(read_lines(source, encoding), TOP_ROWS)]

    def sort_key(separator: str) -> tuple[int, bool, float, int]:
        try:
            rows = list(enumerate(_reader(top, separator)))
        except csv.Error:
            rows = []
        header = find_header(rows, [] if source.no_header else wanted)
        width = len(rows[header.position][1]) if rows else 0
        return header.matches, width > 1, header.regularity, width

    stated = top and re.fullmatch(r'"?sep=(.)"?\s*', top[0], re.IGNORECASE)
    separator = stated[1] if stated else max(SEPARATORS, key=sort_key)
    return _rows(source, read_lines(source, encoding), separator), separator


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


def encoding_of(source: Source) -> str:
    """Judged by the first bytes if they have zeros, or else by the first line with an accent."""
    with open_unpacked(source.path) as file:
        is_wide = any("\0" in line for line in islice(read_lines(source, "latin_1"), 1))
        lines = (line for line in read_lines(source, "latin_1") if not line.isascii())
        sample = file.read(4096) if is_wide else next(lines, "").encode("latin_1")
    # Left to choose among more, or to judge a table as it judges prose, it misreads small files.
    candidates = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"] if is_wide else ["utf_8", "cp1252"]
    matches = from_bytes(sample, cp_isolation=candidates, threshold=99, preemptive_behaviour=False)
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf-8-sig"
    if (match := matches.best()) is None:
        raise source.error(
            "this is not a table in UTF-8, UTF-16 or Windows-1252; "
            "give CSV or TSV in one of those, or Parquet, xlsx or JSON lines"
        )
    if match.encoding == "cp1252":
        source.note("it is not UTF-8, so it was read as Windows-1252")
    return match.encoding


def read_lines(source: Source, encoding: str) -> Iterator[str]:
    with (
        open_unpacked(source.path) as file,
        io.TextIOWrapper(file, encoding, "surrogateescape") as text,
    ):
        try:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    problem = f"it is longer than the limit of {LONGEST_LINE:,} characters"
                    raise source.error(f"{problem}; give each row a line of its own", row=number)
                if not line.isascii() and _is_foreign(line, encoding):
                    problem = "this row is in another encoding than the rows above"
                    raise source.error(f"{problem}; save the whole file as UTF-8", row=number)
                yield line
        except (*DAMAGE, UnicodeError) as error:
            problem = f"the file is damaged or cut short ({error}); copy it again"
            raise source.error(problem) from None


def _is_foreign(line: str, encoding: str) -> bool:
    """Windows-1252 decodes most of UTF-8 without an error, so that needs a look of its own."""
    if _UNDECODED.search(line):
        return True
    return encoding == "cp1252" and "\ufffd" not in line.encode(encoding).decode(errors="replace")
