"""Rows of a file, as named columns of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp.tables.decimal_marks import AMBIGUOUS_POINT, DecimalMarks
from dtp.tables.source import InputError, Source, fold

#: A pyarrow array of strings, chunked or not.
Cells = Any

CHUNK_CELLS = 300_000
CHUNK_ROWS = 10_000
MISSING = (
    *("", "na", "n/a", "nan", "-nan", "nat", "null", "<na>", "?", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Table:
    source: Source
    columns: dict[str, Cells]  # trimmed, and "" where empty
    rows: NDArray[np.int64]  # where each row stands in the file, as an editor numbers it
    marks: DecimalMarks

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, name: str, remedy: str = "check the spelling") -> str:
        return self.source.find(name, list(self.columns), remedy)

    def cells(self, name: str, also_missing: Sequence[str] = ()) -> Cells:
        """A column, with null where the value is missing."""
        words = pa.array([*MISSING, *also_missing, *map(fold, self.source.missing)])
        cells = self.columns[name]
        return pc.if_else(pc.is_in(pc.utf8_lower(cells), words), None, cells)

    def error_at(
        self, wrong: NDArray[np.bool_], name: str, problem: str, remedy: str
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


def trimmed(cells: Sequence[str]) -> Cells:
    return pc.utf8_trim(pa.array(cells, pa.string()), PADDING)


def chunk_rows(columns: int) -> int:
    return max(100, min(CHUNK_ROWS, CHUNK_CELLS // max(columns, 1)))


def cell_text(value: Any) -> str:
    """The text of a typed value, as a workbook or a JSON document holds it."""
    text = "" if value is None else str(value)
    if isinstance(value, bool):
        return text.lower()
    # A typed 1.234 is not in doubt, and must not be taken for a thousand and more.
    return text + "0" if isinstance(value, float) and re.match(AMBIGUOUS_POINT, text) else text
