"""JSON documents from files, one at a time and within limits."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from dtp.records.packed import DAMAGE, open_unpacked

MAX_DEPTH = 64
MAX_CHARACTERS = 64_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_NESTING = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_CONTENT = re.compile(r"[^\s\ufeff]")  # files joined with `cat` keep their byte-order marks
_DECODER = json.JSONDecoder(strict=False)
_DECODER_OF_HUGE_INTEGERS = json.JSONDecoder(strict=False, parse_int=float)


def read_json_lines(path: str | Path) -> Iterator[Any]:
    """Stream a file's documents: one a line, or indented over many. It may be compressed.

    What cannot be read raises `ValueError`, with the file and the line.
    """
    return (document for _, document in read_numbered(path))


def read_numbered(path: str | Path) -> Iterator[tuple[int, Any]]:
    """The documents of `read_json_lines`, each after the number of its first line."""
    with open_unpacked(Path(path)) as file:
        yield from read_stream(file, str(path))


def read_stream(stream: IO[bytes], name: str) -> Iterator[tuple[int, Any]]:
    """The numbered documents of unpacked bytes, such as a member of an archive."""
    number, at_start = 1, True
    try:
        buffered = io.BufferedReader(stream, 1 << 16)  # type: ignore[type-var]
        utf16 = buffered.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = "utf-16" if utf16 else "utf-8-sig"
        with io.TextIOWrapper(buffered, encoding, "surrogateescape") as file:
            while text := file.readline(MAX_CHARACTERS + 1):
                if at_start and text.strip() in ("[", "{", "[{"):  # the file is indented
                    text += file.read(MAX_CHARACTERS + 1)
                at_start = at_start and not _CONTENT.search(text)
                yield from _parse(text, name, number)
                number += 1
    except (*DAMAGE, UnicodeError) as error:
        raise ValueError(
            f"{name}, line {number}: the file is damaged or cut short ({error}); copy it again"
        ) from None


def _parse(text: str, name: str, number: int) -> Iterator[tuple[int, Any]]:
    if len(text.removesuffix("\n")) > MAX_CHARACTERS:
        raise ValueError(
            f"{name}, line {number}: the document is longer than the limit of {MAX_CHARACTERS:,} "
            "characters; shorten it, and give each document a line of its own"
        )
    try:
        depth = _depth(text.encode())
    except UnicodeEncodeError as error:
        number += text.count("\n", 0, error.start)
        raise ValueError(f"{name}, line {number}: not UTF-8; save the file as UTF-8") from None
    if depth > MAX_DEPTH:
        raise ValueError(
            f"{name}, line {number}: the document nests {depth:,} levels deep, "
            f"past the limit of {MAX_DEPTH}; flatten or remove it"
        )
    text = text.rstrip()
    line, start, end = number, 0, 0
    while found := _CONTENT.search(text, end):
        following = found.start()
        try:
            if end and "\n" not in text[end:following]:
                raise json.JSONDecodeError("More follows the document", text, following)
            line += text.count("\n", start, following)
            start = following
            document, end = _decode(text, start)
        except json.JSONDecodeError as error:
            fault = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise ValueError(
                f"{name}, line {number + error.lineno - 1}: not valid JSON ({fault}); "
                "mend or remove the line"
            ) from None
        yield line, document


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        raise
    except ValueError:  # Python refuses to read an integer of over 4,300 digits
        return _DECODER_OF_HUGE_INTEGERS.raw_decode(text, start)


def _depth(encoded: bytes) -> int:
    """How deep the brackets outside strings go. The parser would find out by overflowing."""
    if b'\\"' in encoded:
        encoded = encoded.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(encoded.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    in_string = np.logical_xor.accumulate(marks == ord('"'))
    return int(_NESTING[marks[~in_string]].cumsum(dtype=np.int32).max(initial=0))
