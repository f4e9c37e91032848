"""The lines of a text file, in any of the documented encodings."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from charset_normalizer import from_bytes

from dtp.detector.tables.source import InputError, Source, counted
from dtp.records.packed import DAMAGE, open_unpacked

LONGEST_LINE = 64_000_000
SAMPLE_BYTES = 1 << 20

_WIDE, _NARROW = ["utf_16_le", "utf_16_be"], ["utf_8", "cp1252"]
_ZERO_IN_FIRST_LINE = re.compile(rb"[^\r\n\0]*[\r\n]?\0")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_UNDECODED = re.compile(r"[\udc80-\udcff]")


def encoding_of(source: Source) -> str:
    with _opened(source) as file:
        sample = _sample(file)
    # Left to choose among more, or to judge a table as it judges prose, it misreads small files.
    candidates = ["utf_32", "utf_16", *(_WIDE if _ZERO_IN_FIRST_LINE.match(sample) else _NARROW)]
    matches = from_bytes(sample, cp_isolation=candidates, threshold=99, preemptive_behaviour=False)
    match = next((m for m in matches if "utf_8" in m.could_be_from_charset), matches.best())
    if match is None or len(_CONTROL.findall(str(match))) > len(sample) / 50:
        raise source.error(
            "this is not a table in UTF-8, UTF-16 or Windows-1252; "
            "give CSV or TSV in one of those, or Parquet, xlsx or JSON lines"
        )
    if "utf_8" in match.could_be_from_charset:
        return "utf-8-sig"
    if match.encoding == "cp1252":
        source.note("it is not UTF-8, so it was read as Windows-1252")
    return match.encoding


def read_lines(source: Source, encoding: str) -> Iterator[str]:
    in_utf8, others, first_in_utf8, first_other = 0, 0, 0, 0
    with _opened(source) as file, io.TextIOWrapper(file, encoding, "surrogateescape") as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                problem = f"it is longer than the limit of {LONGEST_LINE:,} characters"
                raise source.error(f"{problem}; give each row a line of its own", row=number)
            if not line.isascii():
                if _UNDECODED.search(line):
                    raise _mixed(source, number)
                if encoding == "cp1252" and _is_utf8(line.encode(encoding)):
                    in_utf8, first_in_utf8 = in_utf8 + 1, first_in_utf8 or number
                else:
                    others, first_other = others + 1, first_other or number
            yield line
    if in_utf8 and in_utf8 >= others:
        raise _mixed(source, first_other)
    if in_utf8:  # which a line of Windows-1252 can be by chance
        source.warn(
            f"{counted(in_utf8, 'row')}, from row {first_in_utf8}, may be in UTF-8 and then "
            "misread; if the file mixes encodings, save all of it as UTF-8"
        )


def _sample(file: IO[bytes]) -> bytes:
    """The first block that can tell. The first accent may come in the last row."""
    sample = file.read(SAMPLE_BYTES)
    while sample.isascii() and not _ZERO_IN_FIRST_LINE.match(sample):
        has_line_end = b"\n" in sample or b"\r" in sample  # or an endless line would be read whole
        if not (has_line_end and (block := file.read(SAMPLE_BYTES))):
            return sample
        sample = b"\n " + block  # so that a zero in it is not in a first line
    for _ in range(1000):  # on to the end of a character
        sample += b"" if sample[-2:].isascii() else file.read(4)
    return sample


def _is_utf8(content: bytes) -> bool:
    return "\ufffd" not in content.decode(errors="replace")


def _mixed(source: Source, row: int) -> InputError:
    return source.error(
        "this row is in another encoding than the others, as when a Windows-1252 row is added to "
        "a UTF-8 file; save the whole file as UTF-8",
        row=row,
    )


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    with open_unpacked(source.path) as file:
        try:
            yield file
        except (*DAMAGE, UnicodeError) as error:
            problem = f"the file is damaged or cut short ({error}); copy it again"
            raise source.error(problem) from None
