"""The three kinds of column, and how each becomes inputs for a network.

Saved models hold these fields, so what they compute may not change within a format.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtp.tables.dates import is_day_first, read_dates
from dtp.tables.labels import canonical
from dtp.tables.numbers import read_numbers
from dtp.tables.scaling import Scale
from dtp.tables.table import Table, distinct

Inputs = NDArray[np.float32]

DAY = 86_400
#: With more distinct values than this, a text's words count too.
MOST_CATEGORIES = 30
FEWEST_ROWS = 3  # in which a value or word must occur


@dataclass(frozen=True)
class Numbers:
    name: str
    unit: str
    scale: Scale

    @property
    def width(self) -> int:
        return self.scale.width

    def encode(self, table: Table, name: str) -> Inputs:
        return self.scale.apply(read_numbers(table, name, self.unit))


@dataclass(frozen=True)
class Dates:
    """The moment as a number, its day of the week, and its time of day."""

    name: str
    day_first: bool | None  # as in training, for a file that does not tell
    scale: Scale

    @property
    def width(self) -> int:
        return self.scale.width + 7 + 2

    def encode(self, table: Table, name: str) -> Inputs:
        seconds = read_dates(table, name, is_day_first(table, name, self.day_first))
        weekdays = (seconds // DAY % 7)[:, None] == np.arange(7)
        angle = seconds % DAY * (2 * np.pi / DAY)
        clock = np.nan_to_num(np.stack([np.sin(angle), np.cos(angle)], axis=1))
        return np.hstack([self.scale.apply(seconds), weekdays, clock], dtype=np.float32)


@dataclass(frozen=True)
class Text:
    """Whether the cell is each of some values, and whether it holds each of some words."""

    name: str
    values: list[str]
    words: list[str]

    @classmethod
    def learn(cls, table: Table, name: str, rows: Any, positive: NDArray[Any], most: int) -> Self:
        """Keep the `most` values and words that tell the classes of these rows apart best."""
        texts, positions = distinct(table.cells(name).take(rows))
        values = [canonical(text) for text in texts]
        with_words = len(set(values)) > MOST_CATEGORIES
        seen: Counter[tuple[bool, str]] = Counter()
        hits: Counter[tuple[bool, str]] = Counter()
        counts, sums = np.bincount(positions).tolist(), np.bincount(positions, positive).tolist()
        for value, count, positives in zip(values, counts, sums, strict=True):
            words = _words(value) - {value} if with_words else ()
            for token in [(False, value), *((True, word) for word in words)]:
                seen[token] += count
                hits[token] += positives
        share = positive.mean()

        def weakness(token: tuple[bool, str]) -> tuple[float, bool, str]:
            return -((hits[token] - share * seen[token]) ** 2) / (seen[token] + 10), *token

        useful = [token for token, count in seen.items() if FEWEST_ROWS <= count < len(rows)]
        kept = sorted(sorted(useful, key=weakness)[:most])
        return cls(name, *([text for is_word, text in kept if is_word == w] for w in (False, True)))

    @property
    def width(self) -> int:
        return len(self.values) + len(self.words)

    def encode(self, table: Table, name: str) -> Inputs:
        texts, positions = distinct(table.cells(name))
        of_value = {value: i for i, value in enumerate(self.values)}
        of_word = {word: i for i, word in enumerate(self.words, len(self.values))}
        inputs = np.zeros((len(texts), self.width), np.float32)
        for row, value in enumerate(map(canonical, texts)):
            if value in of_value:
                inputs[row, of_value[value]] = 1
            if of_word:
                inputs[row, [of_word[word] for word in _words(value) if word in of_word]] = 1
        return inputs[positions]


def _words(value: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", value))
