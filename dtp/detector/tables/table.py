"""Rows of a file, as named columns of text."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp.detector.tables.decimal_marks import AMBIGUOUS_POINT, DecimalMarks
from dtp.detector.tables.source import InputError, Source, listed
from dtp.hmil.folding import fold

#: A pyarrow array of strings, chunked or not.
Cells = Any
T = TypeVar("T")

CHUNK_CELLS = 300_000
CHUNK_ROWS = 10_000
CHUNK_BYTES = 16_000_000
MISSING_WORDS = (
    *("", "na", "n/a", "nan", "-nan", "nat", "null", "<na>", "?", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
FILL_IN = "fill it in, or delete the row"
PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
_FORMULA = r"(?s)^([=@]|[+-].)"
_SIGNED_NUMBER = r"(?i)^[+-]([\d.,][\d.,' \xa0]*(e[+-]?\d+)?%?|inf)$"


@dataclass(frozen=True)
class Table:
    source: Source
    columns: dict[str, Cells]  # trimmed, and "" where empty
    rows: NDArray[np.int64]  # where each row stands in the file, as an editor numbers it
    marks: DecimalMarks

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, name: str, remedy: str = "check the spelling") -> str:
        """The column of this name, in that spelling if there is a choice."""
        names = list(self.columns)
        matches = [name] if name in names else [n for n in names if fold(n) == fold(name)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise self.source.error(f"{name!r} could be {listed(matches)}; spell it exactly")
        close = difflib.get_close_matches(name, names, 1)
        hint = f" (is it {close[0]!r}?)" if close else ""
        kind = "key" if self.source.holds_documents else "column"
        problem = f"there is no {kind} {name!r}{hint} among {listed(names, 12)}"
        raise self.source.error(f"{problem}; {remedy}")

    def take(self, rows: NDArray[np.int64]) -> Self:
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[rows])

    def cells(self, name: str, also_missing: Sequence[str] = (), kept: Sequence[str] = ()) -> Cells:
        """A column, with null where the value is missing. `kept` words are values after all."""
        usual = [word for word in MISSING_WORDS if word not in kept]
        words = pa.array([*usual, *also_missing, *map(fold, self.source.missing)])
        cells = self.columns[name]
        return pc.if_else(pc.is_in(pc.utf8_lower(cells), words), None, cells)

    def error_at(
        self, wrong: NDArray[np.bool_], name: str, problem: str, remedy: str = FILL_IN
    ) -> InputError:
        """An error for the first of the `wrong` rows. `{}` in the problem stands for its cell."""
        first, others = int(wrong.argmax()), int(wrong.sum()) - 1
        cell = self.columns[name][first].as_py()
        problem = problem.replace("{}", repr(cell[:60]) if cell else "an empty cell")
        more = f" (and {others:,} more like it)" if others else ""
        return self.source.error(f"{problem}{more}; {remedy}", row=self.rows[first], column=name)


def distinct(cells: Cells) -> tuple[list[str], NDArray[np.int64]]:
    """The distinct texts, with "" for null, and each cell's position among them."""
    filled = pc.fill_null(cells, "")
    texts = pc.unique(filled)
    return texts.to_pylist(), np.asarray(pc.index_in(filled, texts), dtype=np.int64)


def codes(values: Any) -> NDArray[np.int64]:
    """Each cell's or number's position among the distinct ones."""
    return np.asarray(pc.index_in(values, pc.unique(values)), dtype=np.int64)


def trimmed(cells: Sequence[str]) -> Cells:
    return pc.utf8_trim(pa.array(cells, pa.string()), PADDING)


def blocks(
    items: Iterable[T], columns: int, size: Callable[[T], tuple[int, int]]
) -> Iterator[list[T]]:
    """Lists of bounded memory, and at least one. `size` gives an item's rows and bytes."""
    most_rows = max(100, min(CHUNK_ROWS, CHUNK_CELLS // max(columns, 1)))
    block: list[T] = []
    rows = length = 0
    for item in items:
        if rows >= most_rows or length >= CHUNK_BYTES:
            yield block
            block, rows, length = [], 0, 0
        block.append(item)
        more_rows, more_length = size(item)
        rows, length = rows + more_rows, length + more_length
    yield block


def cell_text(value: Any) -> str:
    """The text of a typed value, as a workbook or a JSON document holds it."""
    text = "" if value is None else str(value)
    if isinstance(value, bool):
        return text.lower()
    # A typed 1.234 is not in doubt, and must not be taken for a thousand and more.
    return text + "0" if isinstance(value, float) and re.match(AMBIGUOUS_POINT, text) else text


def escaped(cells: Cells) -> Cells:
    risky = pc.and_not(*(pc.match_substring_regex(cells, p) for p in (_FORMULA, _SIGNED_NUMBER)))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


def unescaped(cells: Cells) -> Cells:
    return pc.replace_substring_regex(cells, r"^'([=@+-])", r"\1")
