"""Cells as numbers, however people write them."""

import math
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp.detector.tables.decimal_marks import Mark
from dtp.detector.tables.table import Cells, Table, distinct
from dtp.hmil.folding import fold

NO_NUMBER = ("none", "-", "--", "\u2013", "\u2014", ".")
TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

_SIGNED = re.compile(r"([+-]?) ?([\d.,][\d., ']*(?:e[+-]?\d+)?|inf|infinity) ?(%?)", re.ASCII)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([., '])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]\d*)?")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019", "--'")


class Parsed(NamedTuple):
    values: NDArray[np.float64]  # NaN where missing, stray or in doubt
    stray: NDArray[np.bool_]  # text
    in_doubt: NDArray[np.bool_]  # such as 1,234, when nothing tells the decimal mark


def read_numbers(table: Table, name: str, unit: str = "", remedy: str = "") -> NDArray[np.float64]:
    """A column that must hold numbers, with NaN where one is missing."""
    parsed = parse_numbers(table, name, unit)
    if parsed.stray.any():
        remedy = remedy or f"correct it, or {table.source.if_missing}"
        raise table.error_at(parsed.stray, name, "{} is text in a column of numbers", remedy)
    if parsed.in_doubt.any():
        problem = "{} could have a decimal mark or a thousands separator"
        option = table.source.option("decimal")
        raise table.error_at(parsed.in_doubt, name, problem, f"pass {option} . or {option} ,")
    return parsed.values


def parse_numbers(table: Table, name: str, unit: str = "", *, truth: bool = True) -> Parsed:
    """`unit` is a currency or unit that may stand beside them; `truth` reads yes as 1, no as 0."""
    cells, mark = table.cells(name, NO_NUMBER), table.marks.of(name)
    if (plain := _plain_numbers(cells, mark)) is not None:
        return Parsed(plain, *np.zeros((2, len(plain)), bool))
    texts, positions = distinct(cells)
    values = np.full(len(texts), np.nan)
    stray, in_doubt = np.zeros((2, len(texts)), bool)
    for i, text in enumerate(map(fold, texts)):
        try:
            if truth and text in TRUTH:
                values[i] = TRUTH[text]
            elif text:
                values[i] = _number(text.replace(unit, "", 1).strip(), mark)
                in_doubt[i] = math.isnan(values[i])
        except ValueError:
            stray[i] = True
    return Parsed(values[positions], stray[positions], in_doubt[positions])


def _plain_numbers(cells: Cells, mark: Mark) -> NDArray[np.float64] | None:
    """The usual case, at the speed of C++."""
    if mark.sign == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return np.asarray(pc.fill_null(cells.cast(pa.float64()), math.nan))
    except pa.ArrowInvalid:
        return None


def _number(text: str, mark: Mark) -> float:
    text = text.translate(_TYPOGRAPHY)
    if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
        text = f"-{text[1:-1].strip()}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    if not (match := _SIGNED.fullmatch(text)):
        raise ValueError(text)
    sign, digits, percent = match[1], match[2].rstrip(), match[3]
    if ambiguous := _AMBIGUOUS.fullmatch(digits):
        if ambiguous[1] != mark.sign and not mark.certain:
            return math.nan  # in doubt
        digits = digits if ambiguous[1] == mark.sign else digits.replace(ambiguous[1], "")
    # Where the point is decimal, 192.168.100.200 is an address.
    elif (grouped := _GROUPED.fullmatch(digits)) and not (
        grouped[1] == mark.sign and digits.count(mark.sign) > 1
    ):
        digits = digits.replace(grouped[1], "")
    return float(sign + digits.replace(",", ".") + ("e-2" if percent else ""))
