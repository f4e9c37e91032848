"""A table as a matrix of inputs, with everything learnt from the training rows alone."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.groups import MOST_CATEGORIES
from dtp.detector.tables.columns import Dates, Inputs, Numbers, Text, Times
from dtp.detector.tables.dates import is_day_first, read_dates, read_times
from dtp.detector.tables.drift import DriftCounts
from dtp.detector.tables.header import IDENTIFIER, UNNAMED
from dtp.detector.tables.kinds import kind_of
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.scaling import Scale
from dtp.detector.tables.source import listed
from dtp.detector.tables.table import Table
from dtp.hmil.folding import fold
from dtp.sampling import Rows

Column = Numbers | Dates | Times | Text

#: The text columns share this many inputs, but each may have the second number.
TEXT_INPUTS, FEWEST_TEXT_INPUTS = 600, 30
USUAL_RANGE = 0.01, 0.99  # as quantiles
_KINDS: dict[str, type[Column]] = {"numbers": Numbers, "dates": Dates, "times": Times, "text": Text}
_DATE_NAME = re.compile(r"(?i)date|day|time|(^|_)(at|on)$")


@dataclass(frozen=True)
class Encoding:
    columns: list[Column]

    @classmethod
    def learn(
        cls,
        table: Table,
        names: Sequence[str],
        train: Rows,
        positive: NDArray[np.bool_],
        text: Sequence[str] = (),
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
            elif kinds[name].name == "dates":
                column = _learn_dates(table, name, train)
            elif kinds[name].name == "times":
                seconds = read_times(table, name)[train]
                column = Times(name, Scale.learn(seconds)) if len(np.unique(seconds)) > 1 else None
            else:
                column = _learn_numbers(table, name, kinds[name].unit, train)
            if column and column.width:
                columns.append(column)

        used = {column.name for column in columns}
        if not used:
            raise table.source.error(
                "no column is left to learn from; add some whose values vary, or drop fewer"
            )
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
            if not isinstance(column, Text):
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
            drift.counts.update(
                {(column.name, kind): int(rows.sum()) for kind, rows in odd.items()}
            )
            start += column.width
        return inputs

    def to_json(self) -> list[dict[str, Any]]:
        return [{"kind": type(c).__name__.lower(), **asdict(c)} for c in self.columns]

    @classmethod
    def from_json(cls, content: list[dict[str, Any]]) -> Self:
        columns = []
        for saved in content:
            fields = {k: Scale(**v) if k == "scale" else v for k, v in saved.items() if k != "kind"}
            columns.append(_KINDS[saved["kind"]](**fields))  # type: ignore[arg-type]
        return cls(columns)


def _learn_dates(table: Table, name: str, train: Rows) -> Dates | None:
    day_first = is_day_first(table, name)
    seconds = read_dates(table, name, day_first)[train]
    return Dates(name, day_first, Scale.learn(seconds)) if len(np.unique(seconds)) > 1 else None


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
    return Numbers(name, unit, Scale.learn(values), usual) if count > 1 else None
