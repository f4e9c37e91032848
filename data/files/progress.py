"""Progress as plain lines on stderr, which stay readable when several jobs share a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

SECONDS_BETWEEN_LINES = 10.0
T = TypeVar("T")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress(
    items: Iterable[T],
    label: str,
    unit: str,
    total: int = 0,
    size: Callable[[T], int] = lambda _: 1,
) -> Iterator[T]:
    """Yield the items and count their sizes. Work that ends quickly prints nothing."""
    done, last_line = 0, time.monotonic()
    for item in items:
        yield item
        done += size(item)
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            say(f"{label}: {done:,}{f' of {total:,}' if total else ''} {unit}")
