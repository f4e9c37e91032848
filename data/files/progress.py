"""Progress on stderr: a bar on a terminal, and a plain line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

SECONDS_BETWEEN_LINES = 15.0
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
    from tqdm import tqdm

    done, last_line = 0, time.monotonic()
    bar = tqdm(None, label, total or None, unit=f" {unit}", unit_scale=True, delay=1, disable=None)
    with bar:
        for item in items:
            yield item
            done += size(item)
            bar.update(size(item))
            if bar.disable and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                say(f"{label}: {done:,}{f' of {total:,}' if total else ''} {unit}")
