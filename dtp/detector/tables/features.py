"""A table as a matrix of inputs, with everything learnt from the training rows alone.

Saved models hold the fields of the four kinds of column, so what they compute may not change.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.groups import MOST_CATEGORIES, Mask
from dtp.detector.tables.dates import DAY, is_day_first, read_dates, read_times
from dtp.detector.tables.drift import MISSING, OUT_OF_RANGE, UNSEEN, DriftCounts
from dtp.detector.tables.grid import IDENTIFIER, UNNAMED
from dtp.detector.tables.kinds import kind_of
from dtp.detector.tables.labels import canonical
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.scaling import Scale
from dtp.detector.tables.source import listed
from dtp.detector.tables.table import MISSING_WORDS, Table, distinct
from dtp.hmil.folding import fold, without_full_stop
from dtp.sampling import Rows

#: The text columns share this many inputs, but each may have the second number.
TEXT_INPUTS, FEWEST_TEXT_INPUTS = 600, 30
USUAL_RANGE = 0.01, 0.99  # as quantiles
_WORD = re.compile(r"[^\W_]+")
_DATE_NAME = re.compile(r"(?i)date|day|time|(^|_)(at|on)$")
Inputs = NDArray[np.float32]
#: A column's inputs, and the rows in which it is missing, unseen or out of range.
Encoded = tuple[Inputs, dict[str, NDArray[np.bool_]]]

FEWEST_ROWS = 3  # in which a value or word must occur


@dataclass(frozen=True)
class Scaled:
    """A column that is read as numbers, to which a kind may add further inputs."""

    name: str
    scale: Scale
    further_inputs = 0

    @property
    def width(self) -> int:
        return self.scale.width + self.further_inputs


@dataclass(frozen=True)
class Numbers(Scaled):
    unit: str
    usual: list[float] = field(default_factory=list)  # the range of most training values

    def encode(self, table: Table, name: str) -> Encoded:
        values = read_numbers(table, name, self.unit)
        low, high = self.usual or (-np.inf, np.inf)
        odd = {MISSING: np.isnan(values), OUT_OF_RANGE: (values < low) | (values > high)}
        return self.scale.apply(values), odd


@dataclass(frozen=True)
class Dates(Scaled):
    """The moment as a number, its day of the week, and its time of day."""

    day_first: bool | None  # as in training, for a file that does not tell
    further_inputs = 7 + 2

    def encode(self, table: Table, name: str) -> Encoded:
        seconds = read_dates(table, name, is_day_first(table, name, self.day_first))
        weekdays = (seconds // DAY % 7)[:, None] == np.arange(7)
        inputs = np.hstack([self.scale.apply(seconds), weekdays, _dial(seconds)], dtype=np.float32)
        return inputs, {MISSING: np.isnan(seconds)}  # new dates are out of range as a rule


@dataclass(frozen=True)
class Times(Scaled):
    """The time of day as a number, and on a dial, where 23:59 lies beside 00:00."""

    further_inputs = 2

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
            words = set(_WORD.findall(value)) - {value} if with_words else ()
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
                inputs[row, [of_word[w] for w in _WORD.findall(value) if w in of_word]] = 1
        missing = np.array([not text for text in texts], bool)
        unseen = ~missing & ~inputs.any(axis=1)
        return inputs[positions], {MISSING: missing[positions], UNSEEN: unseen[positions]}


def _dial(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    angle = seconds % DAY * (2 * np.pi / DAY)
    return np.asarray(np.nan_to_num(np.stack([np.sin(angle), np.cos(angle)], axis=1)))


Column = Numbers | Dates | Times | Text
_KINDS: dict[str, Any] = {"numbers": Numbers, "dates": Dates, "times": Times, "text": Text}


@dataclass(frozen=True)
class Encoding:
    columns: list[Column]

    @classmethod
    def learn(
        cls, table: Table, names: Sequence[str], train: Rows, positive: Mask, text: Sequence[str]
    ) -> Self:
        """`text` names the columns to take as text whatever they hold."""
        named = [name for name in names if not name.startswith(UNNAMED)]
        kinds = {name: kind_of(table, name) for name in named if name not in text}
        texts = [name for name in named if name in text or kinds[name].name == "text"]
        most = max(FEWEST_TEXT_INPUTS, TEXT_INPUTS // max(len(texts), 2))
        columns: list[Column] = []
        for name in sorted(named, key=fold):  # so that the order in the file changes nothing
            column: Column | None
            if name in texts:
                column = Text.learn(table, name, train, positive[train], most, name in text)
            elif kinds[name].name == "numbers":
                column = _learn_numbers(table, name, kinds[name].unit, train)
            else:
                column = _learn_moments(table, name, kinds[name].name == "dates", train)
            if column and column.width:
                columns.append(column)

        used = {column.name for column in columns}
        if not used:
            raise table.source.error("no column is left to learn from; add some, or drop fewer")
        if unused := [name for name in names if name not in used]:
            table.source.note(
                f"left out {listed(unused, 20)}: constant, unnamed, or an identifier of the row"
            )
        return cls(columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def for_trees(self) -> NDArray[np.bool_]:
        """The inputs without the ramps, which would tell a tree nothing new and slow it down."""
        masks = [np.ones(column.width, bool) for column in self.columns]
        for mask, column in zip(masks, self.columns, strict=True):
            if isinstance(column, Scaled):
                mask[1 : len(column.scale.knots)] = False
        return np.concatenate(masks)

    def apply(self, table: Table, drift: DriftCounts | None = None) -> Inputs:
        """The inputs. Those that are missing, unseen or out of range add to `drift`."""
        drift = drift or DriftCounts()
        drift.rows += len(table)
        inputs = np.empty((len(table), sum(c.width for c in self.columns)), np.float32)
        start = 0
        for column in self.columns:
            name = table.find(column.name, "the model was fitted with it, so add or rename it")
            inputs[:, start : start + column.width], odd = column.encode(table, name)
            for kind, rows in odd.items():
                drift.counts[column.name, kind] += int(rows.sum())
            start += column.width
        return inputs

    def to_json(self) -> list[dict[str, Any]]:
        return [{"kind": type(c).__name__.lower(), **asdict(c)} for c in self.columns]

    @classmethod
    def from_json(cls, content: list[dict[str, Any]]) -> Self:
        for saved in content:
            if "scale" in saved:
                saved["scale"] = Scale(**saved["scale"])
        return cls([_KINDS[saved.pop("kind")](**saved) for saved in content])


def _learn_moments(table: Table, name: str, are_dates: bool, train: Rows) -> Column | None:
    day_first = is_day_first(table, name)
    seconds = (read_dates(table, name, day_first) if are_dates else read_times(table, name))[train]
    scale = Scale.learn(seconds)
    column = Dates(name, scale, day_first) if are_dates else Times(name, scale)
    return column if len(np.unique(seconds)) > 1 else None


def _learn_numbers(table: Table, name: str, unit: str, train: Rows) -> Numbers | None:
    text, drop = map(table.source.option, ("text", "drop"))
    remedy = f"correct it, {table.source.if_missing}, or name the column in {text} or {drop}"
    values = read_numbers(table, name, unit, remedy)[train]
    count = len(np.unique(values))
    if count == len(values) and (values == values.round()).all():
        counts_rows = len(table) > MOST_CATEGORIES and np.ptp(values) < len(table)
        if counts_rows or IDENTIFIER.search(name):
            return None
    known = values[np.isfinite(values)]
    if _DATE_NAME.search(name) and len(known) and 25_000 < known.min() < known.max() < 60_000:
        table.source.note(
            f"{name!r} is read as numbers; if they are a spreadsheet's dates, format them as dates"
        )
    usual = np.quantile(known, USUAL_RANGE, method="nearest").tolist() if len(known) else []
    return Numbers(name, Scale.learn(values), unit, usual) if count > 1 else None
