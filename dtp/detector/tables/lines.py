"""The lines of a text file, in any of the documented encodings."""

import io
import re
from collections.abc import Iterator
from itertools import islice

from charset_normalizer import from_bytes

from dtp.detector.tables.source import Source
from dtp.records.packed import DAMAGE, open_unpacked

LONGEST_LINE = 64_000_000
_UNDECODED = re.compile(r"[\udc80-\udcff]")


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
