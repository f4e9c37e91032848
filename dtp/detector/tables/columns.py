"""The four kinds of column, and how each becomes inputs for a network.

Saved models hold these fields, so what they compute may not change within a format.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.groups import MOST_CATEGORIES
from dtp.detector.tables.dates import DAY, is_day_first, read_dates, read_times
from dtp.detector.tables.drift import MISSING, OUT_OF_RANGE, UNSEEN
from dtp.detector.tables.labels import canonical
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.scaling import Scale
from dtp.detector.tables.table import MISSING_WORDS, Table, distinct
from dtp.hmil.folding import without_full_stop

Inputs = NDArray[np.float32]
#: A column's inputs, and the rows in which it is missing, unseen or out of range.
Encoded = tuple[Inputs, dict[str, NDArray[np.bool_]]]

FEWEST_ROWS = 3  # in which a value or word must occur


@dataclass(frozen=True)
class Numbers:
    name: str
    unit: str
    scale: Scale
    usual: list[float] = field(default_factory=list)  # the range of most training values

    @property
    def width(self) -> int:
        return self.scale.width

    def encode(self, table: Table, name: str) -> Encoded:
        values = read_numbers(table, name, self.unit)
        low, high = self.usual or (-np.inf, np.inf)
        odd = {MISSING: np.isnan(values), OUT_OF_RANGE: (values < low) | (values > high)}
        return self.scale.apply(values), odd


@dataclass(frozen=True)
class Dates:
    """The moment as a number, its day of the week, and its time of day."""

    name: str
    day_first: bool | None  # as in training, for a file that does not tell
    scale: Scale

    @property
    def width(self) -> int:
        return self.scale.width + 7 + 2

    def encode(self, table: Table, name: str) -> Encoded:
        seconds = read_dates(table, name, is_day_first(table, name, self.day_first))
        weekdays = (seconds // DAY % 7)[:, None] == np.arange(7)
        inputs = np.hstack([self.scale.apply(seconds), weekdays, _dial(seconds)], dtype=np.float32)
        return inputs, {MISSING: np.isnan(seconds)}  # new dates are out of range as a rule


@dataclass(frozen=True)
class Times:
    """The time of day as a number, and on a dial, where 23:59 lies beside 00:00."""

    name: str
    scale: Scale

    @property
    def width(self) -> int:
        return self.scale.width + 2

    def encode(self, table: Table, name: str) -> Encoded:
        seconds = read_times(table, name)
        inputs = np.hstack([self.scale.apply(seconds), _dial(seconds)], dtype=np.float32)
        return inputs, {MISSING: np.isnan(seconds)}


@dataclass(frozen=True)
class Text:
    """Whether the cell is each of some values, and whether it holds each of some words."""

    name: str
    values: list[str]
    words: list[str]
    not_missing: list[str] = field(default_factory=list)  # such as NA for North America
    drops_full_stops: bool = False  # as every model after format 1 does

    @classmethod
    def learn(
        cls, table: Table, name: str, rows: Any, positive: NDArray[Any], most: int, as_written: bool
    ) -> Self:
        """Keep the `most` values and words that tell the classes of these rows apart best.

        A word such as NA is a value if the column is to be taken `as_written`, or if it also has
        another way to say that a value is missing.
        """
        written = {text.lower() for text in distinct(table.columns[name].take(rows))[0]}
        gaps = written.intersection(MISSING_WORDS)
        not_missing = sorted(gaps - {""}) if as_written or len(gaps) > 1 else []
        texts, positions = distinct(table.cells(name, kept=not_missing).take(rows))
        values = [without_full_stop(canonical(text)) for text in texts]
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
        whole, parts = ([text for is_word, text in kept if is_word == w] for w in (False, True))
        return cls(name, whole, parts, not_missing, drops_full_stops=True)

    @property
    def width(self) -> int:
        return len(self.values) + len(self.words)

    def encode(self, table: Table, name: str) -> Encoded:
        texts, positions = distinct(table.cells(name, kept=self.not_missing))
        of_value = {value: i for i, value in enumerate(self.values)}
        of_word = {word: i for i, word in enumerate(self.words, len(self.values))}
        inputs = np.zeros((len(texts), self.width), np.float32)
        for row, value in enumerate(map(canonical, texts)):
            value = without_full_stop(value) if self.drops_full_stops else value
            if value in of_value:
                inputs[row, of_value[value]] = 1
            if of_word:
                inputs[row, [of_word[word] for word in _words(value) if word in of_word]] = 1
        missing = np.array([not text for text in texts], bool)
        unseen = ~missing & ~inputs.any(axis=1)
        return inputs[positions], {MISSING: missing[positions], UNSEEN: unseen[positions]}


def _dial(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    angle = seconds % DAY * (2 * np.pi / DAY)
    return np.asarray(np.nan_to_num(np.stack([np.sin(angle), np.cos(angle)], axis=1)))


def _words(value: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", value))
