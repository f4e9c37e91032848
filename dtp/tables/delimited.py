"""CSV and its relatives, in whatever encoding and with whatever separator."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from dtp.tables.grid import TOP_ROWS, Row, find_header
from dtp.tables.source import Source

SEPARATORS = ",;\t|"
LONGEST_CELL = 10_000_000

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ": lzma.open,
    rb"BZh\d1AY": bz2.open,
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)


def read_delimited(source: Source, wanted: Sequence[str]) -> tuple[Iterator[Row], str]:
    """The rows, and the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    try:
        encoding = _encoding(source)
    except _DAMAGE as error:
        raise _damaged(source, error) from None
    top = list(islice(_lines(source, encoding), TOP_ROWS))
    separator = _separator(top, wanted)
    return _rows(source, _lines(source, encoding), separator), separator


def _open(source: Source) -> IO[bytes]:
    with source.path.open("rb") as file:
        start = file.read(8)
    unpack = next((u for magic, u in _UNPACKERS.items() if re.match(magic, start)), open)
    opened: IO[bytes] = unpack(source.path, "rb")
    return opened


def _encoding(source: Source) -> str:
    with _open(source) as file:
        block = file.read(4096)
        for mark, encoding in _BYTE_ORDER_MARKS.items():
            if block.startswith(mark):
                return encoding
        for offset, encoding in enumerate(("utf-16-be", "utf-16-le")):
            if block[offset::2].count(0) > len(block) / 8 + 2 * block[1 - offset :: 2].count(0):
                return encoding
        if len(re.findall(rb"[\x01-\x08\x0e-\x1a]", block)) > len(block) / 50:
            raise source.error("this is not a table; give CSV, TSV, Parquet, xlsx or JSON lines")
        # The first accent may come in the last row, so only the whole file can tell.
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while block:
                decoder.decode(block)
                block = file.read(1 << 20)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            source.note("it is not UTF-8, so it was read as Windows-1252")
            return "cp1252"
    return "utf-8"


def _lines(source: Source, encoding: str) -> Iterator[str]:
    try:
        with io.TextIOWrapper(_open(source), encoding) as text:
            yield from text
    except UnicodeError:
        raise source.error(f"it cannot be read as {encoding}; save it as UTF-8") from None
    except _DAMAGE as error:
        raise _damaged(source, error) from None


def _damaged(source: Source, error: Exception) -> Exception:
    return source.error(f"the file is damaged or cut short ({error}); copy it again")


def _separator(top: Sequence[str], wanted: Sequence[str]) -> str:
    if top and (stated := re.fullmatch(r'"?sep=(.)"?\s*', top[0], re.IGNORECASE)):
        return stated[1]

    def merit(separator: str) -> tuple[int, bool, float, int]:
        try:
            rows = list(enumerate(_reader(top, separator)))
        except csv.Error:
            rows = []
        header = find_header(rows, wanted)
        width = len(rows[header.position][1]) if rows else 0
        return header.matches, width > 1, header.regularity, width

    return max(SEPARATORS, key=merit)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(source: Source, lines: Iterator[str], separator: str) -> Iterator[Row]:
    of_this_row: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            of_this_row.append(line)
            yield line

    number = 1
    try:
        for cells in _reader(remembered(), separator):
            if len(of_this_row) > 1:  # a stray quote would swallow rows, so here it is an error
                next(_reader(of_this_row, separator, strict=True))
            yield number, cells
            number += len(of_this_row)
            of_this_row.clear()
    except csv.Error:
        raise source.error(
            f"a quote opens here and is not closed, or a cell has over {LONGEST_CELL:,} "
            'characters; close the quote, and write a quote within a cell as ""',
            row=number,
        ) from None
