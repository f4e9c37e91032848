"""Files packed with gzip, bzip2 or xz, which are told by their content and not by their name."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

#: What reading a damaged file raises.
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error)

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,  # a block, or the end of an empty file
    rb"\xfd7zXZ\x00": lzma.open,
}


def unpacked(file: io.BufferedReader) -> IO[bytes]:
    """The content of an open file, packed or not. The caller still closes `file`."""
    start = file.peek(10)
    unpack = next((each for magic, each in _UNPACKERS.items() if re.match(magic, start)), None)
    return file if unpack is None else unpack(file)


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file, unpacked(file) as content:
        yield content
