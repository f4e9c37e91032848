"""Fetching one file from its mirrors, so that it appears whole and checked, or not at all.

What has arrived from a mirror is kept in a hidden file, and the next attempt, in this command or
a later one, asks for the rest. If the server's file changed in between, the check refuses it.
"""

import hashlib
import itertools
import os
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from data.files.progress import progress, say
from data.order import DataError, DataMissing

if TYPE_CHECKING:
    from requests import Response

#: Seconds, for each attempt in a row that brings nothing new from a mirror.
PAUSES = (0.0, 3.0, 20.0)
TIMEOUTS = ((5.0, 30.0), (15.0, 60.0), (30.0, 120.0))  # to connect, and of silence
_PASSING_REFUSALS = (408, 429)
_BROKE_OFF = "the transfer broke off"


class _Failure(Exception):
    def __init__(self, reason: str, *, worth_retrying: bool = True) -> None:
        super().__init__(reason)
        self.worth_retrying = worth_retrying


def download(addresses: Sequence[str], target: Path, check: Callable[[Path], None]) -> None:
    """Write `target` from the first mirror whose file `check` passes without a DataError."""
    # One for each mirror, so that a wrong copy cannot spoil another's bytes.
    parts = {address: _part_of(target, address) for address in addresses}
    furthest = {address: _size(part) for address, part in parts.items()}
    waiting = deque((address, 0) for address in sorted(parts, key=lambda a: -furthest[a]))
    reasons: dict[str, str] = {}
    while waiting:
        address, fruitless = waiting.popleft()
        part = parts[address]
        time.sleep(PAUSES[fruitless])
        try:
            _fetch(address, part, target.name, TIMEOUTS[fruitless])
            _inspect(part, check)
        except _Failure as failure:
            reasons[address] = str(failure)
            if _size(part) > furthest[address]:
                furthest[address] = _size(part)
                waiting.appendleft((address, 0))
            elif failure.worth_retrying and fruitless + 1 < len(PAUSES):
                waiting.append((address, fruitless + 1))
        else:
            part.replace(target)
            for other in parts.values():
                other.unlink(missing_ok=True)
            return
    tried = "".join(f"\n  {address}\n    ({reason})" for address, reason in reasons.items())
    if kept := max(map(_size, parts.values())):
        tried += f"\n{kept:,} bytes are kept, and the next command goes on from there."
    raise DataMissing(f"Could not download {target.name} from{tried}")


def is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return _starts_a_web_page(file.read(512))


def _starts_a_web_page(content: bytes) -> bool:
    start = content[:512].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    return start.startswith((b"<!doctype", b"<html", b"<head", b"<?xml", b"<!--"))


def _part_of(target: Path, address: str) -> Path:
    mark = hashlib.sha256(address.encode()).hexdigest()[:8]
    return target.with_name(f".unfinished-{mark}-{target.name}")


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _fetch(address: str, part: Path, name: str, timeout: tuple[float, float]) -> None:
    import requests
    from urllib3.exceptions import HTTPError, MaxRetryError

    have = _size(part)
    say(f"Downloading {address}" + (f", from byte {have:,}" if have else ""))
    # Uncompressed, so that the bytes which a range counts are the file's.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    try:
        with requests.get(address, headers=headers, stream=True, timeout=timeout) as answer:
            status = answer.status_code
            if status == 416 and have:  # there is nothing after our last byte
                return
            if status not in (200, 206):
                passing = status >= 500 or status in _PASSING_REFUSALS
                raise _Failure(f"HTTP status {status}", worth_retrying=passing)
            _receive(answer, part, name)
    except requests.Timeout:
        raise _Failure("no answer in time") from None
    except requests.exceptions.SSLError as error:
        raise _Failure(f"no secure connection: {error}", worth_retrying=bool(have)) from None
    except ValueError as error:  # such as a redirect to what is no address
        raise _Failure(f"a malformed answer: {error}", worth_retrying=False) from None
    except (requests.RequestException, HTTPError) as error:
        if error.args and isinstance(error.args[0], MaxRetryError):
            # Offline from the start, more attempts would only make the user wait.
            raise _Failure("no connection", worth_retrying=bool(have)) from None
        raise _Failure(_BROKE_OFF) from None


def _receive(answer: "Response", part: Path, name: str) -> None:
    start, total = 0, answer.raw.length_remaining or 0  # a server may ignore the range
    if answer.status_code == 206:
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", answer.headers.get("Content-Range", ""))
        if not span or int(span[1]) > _size(part):
            part.unlink(missing_ok=True)
            raise _Failure("another part came than was asked for")
        start, total = int(span[1]), int(span[2].replace("*", "0"))
    blocks = answer.raw.stream(1 << 16, decode_content=False)
    first = next(blocks, b"")
    if start == 0 and _starts_a_web_page(first):  # before it can replace what we have
        raise _Failure("a web page came in place of the file", worth_retrying=False)
    left = max(total - start, 0)
    with part.open("ab") as file:
        file.truncate(start)
        for block in progress(itertools.chain([first], blocks), name, "bytes", left, len):
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
    if _size(part) < total:
        raise _Failure(_BROKE_OFF)


def _inspect(part: Path, check: Callable[[Path], None]) -> None:
    try:
        check(part)
    except DataError as error:
        part.unlink()
        raise _Failure(str(error).splitlines()[0].replace(str(part), "the file")) from None
