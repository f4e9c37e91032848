"""Whether a column holds numbers, dates, times of day or text."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp.detector.tables.dates import DATE, TIME
from dtp.detector.tables.numbers import NO_NUMBER, TRUTH, parse_numbers
from dtp.detector.tables.table import Table
from dtp.hmil.folding import fold

#: With fewer distinct numbers, a column such as 0, 1, 2, 3+ does well as categories.
MANY_VALUES = 20
_WITH_UNIT = re.compile(r"[-+(]?([$€£¥₹]?) ?-?\d[\d., ']*?(?: ?([$€£¥₹°]\w?)| ([^\W\d]\S*))?\)?")


class Kind(NamedTuple):
    name: str  # numbers, dates, times or text
    unit: str = ""


def kind_of(table: Table, name: str) -> Kind:
    """What most cells are. Reading the column as that then reports those that are not."""
    cells = table.cells(name, NO_NUMBER)
    filled = np.asarray(pc.is_valid(cells), dtype=bool)
    sample = [fold(text) for text in pc.unique(cells.drop_null()[:1000]).to_pylist()]
    if set(sample) <= TRUTH.keys() and not parse_numbers(table, name).stray.any():
        return Kind("numbers")
    for unit in dict.fromkeys(["", _usual_unit(sample)]):
        stray = parse_numbers(table, name, unit, truth=False).stray
        if _is_mostly(cells, filled & ~stray, stray):
            return Kind("numbers", unit)
    for kind, shape in (("dates", DATE), ("times", TIME)):
        fitting = np.asarray(pc.match_substring_regex(table.columns[name], shape), dtype=bool)
        if _is_mostly(cells, fitting, filled & ~fitting):
            return Kind(kind)
    return Kind("text")


def _is_mostly(cells: Any, fitting: NDArray[np.bool_], stray: NDArray[np.bool_]) -> bool:
    """Whether the strays are slips, or a few words for "unknown", and not a kind of their own."""
    if stray.sum() >= fitting.sum():
        return False
    if stray.sum() <= max(2, 0.05 * fitting.sum()):
        return True
    values, words = (pc.count_distinct(cells.filter(mask)).as_py() for mask in (fitting, stray))
    return bool(values > MANY_VALUES and words <= 3)


def _usual_unit(sample: list[str]) -> str:
    matches = filter(None, map(_WITH_UNIT.fullmatch, sample))
    units = {match[1] or match[2] or match[3] or "" for match in matches} - {""}
    return units.pop() if len(units) == 1 else ""
