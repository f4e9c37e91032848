"""A file with the parts that its columns play: the label, the time, the group, and the inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp.detector.fitting.groups import coarsest_identifier
from dtp.detector.tables.dates import DATE, is_day_first, read_dates
from dtp.detector.tables.documents import has_path, numbered_documents, without
from dtp.detector.tables.features import Encoding
from dtp.detector.tables.grid import IDENTIFIER
from dtp.detector.tables.kinds import kind_of
from dtp.detector.tables.labels import canonical, read_labels
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.reading import read_table
from dtp.detector.tables.source import Source
from dtp.detector.tables.table import Cells, codes, distinct
from dtp.hmil.folding import fold
from dtp.sampling import Rows

#: Text that identifies under any name, such as C0042 or a UUID.
_CODE = r"(?i)^([a-z]{1,8}[-_]?\d{1,20}|[\da-f]{8}[\da-f-]*[a-f][\da-f-]*|)$"


@dataclass(frozen=True)
class Roles:
    label: str
    positive: Sequence[str] = ()
    time: str | None = None
    group: str | None = None
    drop: Sequence[str] = ()
    text: Sequence[str] = ()
    negative: Sequence[str] = ()
    no_group: bool = False  # not even by an identifier
    score: str | None = None  # another model's, which needs no positives

    @property
    def needed(self) -> list[str]:
        names = self.label, self.score, self.time, self.group
        return [name for name in names if name is not None]

    @property
    def hidden(self) -> list[str]:
        """What the network must not see."""
        return [*self.needed, *self.drop]


def identifies(name: str, cells: Cells, shape: str = _CODE) -> bool:
    """Whether a column is an identifier, by its name or by the shape of all its cells."""
    return bool(IDENTIFIER.search(name) or pc.all(pc.match_substring_regex(cells, shape)).as_py())


class Labelled:
    def __init__(self, source: Source, roles: Roles) -> None:
        self.source, self.roles = source, roles
        keeps = IDENTIFIER.search if source.holds_documents else bool  # documents are read later
        self.table = read_table(source, roles.needed, keeps)
        labels = self.table.find(roles.label), roles.positive, roles.negative
        self.positive = read_labels(self.table, *labels, needs_positives=roles.score is None)
        self.times = None if roles.time is None else self._times(self.table.find(roles.time))
        self.infers_groups = roles.group is None and not roles.no_group
        if self.infers_groups:
            self.roles = replace(roles, group=self._identifier())
        group = self.roles.group
        self.groups = None if group is None else self._groups(self.table.find(group))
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

    def is_stamp(self, name: str) -> bool:
        """Whether a column gives each row an identifier or a moment of its own."""
        cells = self.table.columns[name]
        is_unique = pc.count_distinct(cells).as_py() == len(cells)
        return is_unique and identifies(name, cells, f"{DATE}|{_CODE}")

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
                if not mask[rows].any():
                    options = " or ".join(map(self.source.option, ("group", "time")))
                    raise self.source.error(
                        f"none of its {mask.sum():,} {noun} is left for the {part} rows; add "
                        f"{noun}, from other groups and periods too, or leave out {options}"
                    )

    def _times(self, name: str) -> NDArray[np.float64]:
        kind = kind_of(self.table, name)
        if kind.name == "numbers":
            times = read_numbers(self.table, name, kind.unit)
        else:
            times = read_dates(self.table, name, is_day_first(self.table, name))
        if (missing := ~np.isfinite(times)).any():
            raise self.table.error_at(missing, name, "{} is no time")
        return times

    def _identifier(self) -> str | None:
        """A column such as customer_id, whose values each stand on a few rows."""
        taken = set(map(self.table.find, self.roles.needed))
        taken |= {fold(name) for name in self.roles.text}
        identifiers = {
            name: self._groups(name)
            for name, cells in self.table.columns.items()
            if taken.isdisjoint((name, fold(name))) and identifies(name, cells)
        }
        if name := coarsest_identifier(identifiers):
            self.source.note(
                f"{name!r} looks like an identifier, so it groups the rows and is no input; pass "
                f"{self.source.option('no_group')} if its rows are separate cases"
            )
        return name

    def _groups(self, name: str) -> Rows:
        """A row without a value is a group of its own."""
        texts, positions = distinct(self.table.cells(name))
        numbers = codes([canonical(text) for text in texts])[positions]
        missing = np.array([not text for text in texts])[positions]
        return codes(np.where(missing, -1 - np.arange(len(missing)), numbers))
