"""A file with the parts that its columns play: the label, the time, the group, and the inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.detector.tables.dates import is_day_first, read_dates
from dtp.detector.tables.documents import has_path, numbered_documents, without
from dtp.detector.tables.features import Encoding
from dtp.detector.tables.kinds import kind_of
from dtp.detector.tables.labels import canonical, read_labels
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.reading import read_table
from dtp.detector.tables.source import Source
from dtp.detector.tables.table import distinct
from dtp.sampling import Rows


@dataclass(frozen=True)
class Roles:
    label: str
    positive: str | None = None
    time: str | None = None
    group: str | None = None
    drop: Sequence[str] = ()
    text: Sequence[str] = ()

    @property
    def needed(self) -> list[str]:
        return [name for name in (self.label, self.time, self.group) if name is not None]

    @property
    def hidden(self) -> list[str]:
        """What the network must not see."""
        return [*self.needed, *self.drop]


class Labelled:
    def __init__(self, source: Source, roles: Roles) -> None:
        self.source, self.roles = source, roles
        self.table = read_table(source, roles.needed, only_wanted=source.holds_documents)
        self.positive = read_labels(self.table, self.table.find(roles.label), roles.positive)
        self.times = None if roles.time is None else self._times(self.table.find(roles.time))
        self.groups = None if roles.group is None else self._groups(self.table.find(roles.group))
        for name in roles.drop:
            if not source.holds_documents:
                self.table.find(name)
            elif not has_path(source, name):
                raise source.error(f"no document has the key {name!r} to drop; check the spelling")

    @property
    def inputs(self) -> list[str]:
        """The columns of a table that the network may see."""
        hidden = set(map(self.table.find, self.roles.hidden))
        return [name for name in self.table.columns if name not in hidden]

    def encoding(self, train: Rows) -> Encoding:
        text = list(map(self.table.find, self.roles.text))
        return Encoding.learn(self.table, self.inputs, train, self.positive, text)

    def documents(self, rows: Rows) -> Iterator[dict[str, Any]]:
        """These documents in the file's order, without what the network must not see."""
        chosen = set(rows.tolist())
        for row, (_, document) in enumerate(numbered_documents(self.source)):
            if row in chosen:
                yield without(document, self.roles.hidden)

    def check_parts(self, parts: dict[str, Rows]) -> None:
        """Stop unless each part, by name, has both classes."""
        for part, rows in parts.items():
            for noun, mask in (("positives", self.positive), ("negatives", ~self.positive)):
                if mask[rows].any():
                    continue
                remedy = f"add {noun}"
                if self.groups is not None:
                    remedy += f" from other groups, or leave out {self.source.option('group')}"
                elif self.times is not None:
                    remedy += f" from that period, or leave out {self.source.option('time')}"
                raise self.source.error(
                    f"none of its {mask.sum():,} {noun} is left for the {part} rows; {remedy}"
                )

    def _times(self, name: str) -> NDArray[np.float64]:
        kind = kind_of(self.table, name)
        if kind.name == "numbers":
            times = read_numbers(self.table, name, kind.unit)
        else:
            times = read_dates(self.table, name, is_day_first(self.table, name))
        self._check_filled(~np.isfinite(times), name, "time")
        return times

    def _groups(self, name: str) -> NDArray[Any]:
        texts, positions = distinct(self.table.columns[name])
        self._check_filled(np.array([not text for text in texts])[positions], name, "group")
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(canonical(t), len(numbers)) for t in texts])[positions]

    def _check_filled(self, missing: NDArray[np.bool_], name: str, what: str) -> None:
        if missing.any():
            remedy = "fill it in, or delete the row"
            raise self.table.error_at(missing, name, f"{{}} is no {what}", remedy)
