"""Progress on stderr: a bar on a terminal, and a plain line now and then in a log."""

import sys
import time
from typing import Self

SECONDS_BETWEEN_LINES = 15.0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    """Counts `unit`s up to `total`, if that is known. Work that ends quickly prints nothing."""

    def __init__(self, label: str, total: int = 0, unit: str = "rows") -> None:
        from tqdm import tqdm

        self.label, self.total, self.unit = label, total, unit
        self._done = 0
        self._last_line = time.monotonic()
        self._terminal = sys.stderr.isatty()
        self._bar = tqdm(
            desc=label, unit=f" {unit}", unit_scale=True, delay=1, disable=not self._terminal
        )

    def update(self, count: int) -> None:
        self._done += count
        self._bar.total = self.total or None
        self._bar.update(count)
        if not self._terminal and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            share = f" of {self.total:,}" if self._done <= self.total else ""
            say(f"{self.label}: {self._done:,}{share} {self.unit}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
