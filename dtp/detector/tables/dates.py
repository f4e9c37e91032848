"""Cells as moments in time, and as times of day."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtp.detector.tables.numbers import NO_NUMBER
from dtp.detector.tables.table import Cells, Table, distinct

DAY = 86_400
_EXAMPLES = {"time": "13:45", "date": "2024-01-31"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
# With dots the year needs four digits, or 1.2.10 would be a date and not a version.
_YEAR_LAST = r"(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/](\d{4}|\d\d)|\. ?(\d{4}))"
_NAMED = rf"\d\d?[ -]{_MONTH}[ -]\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
DATE = rf"(?i)^({_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})((t|,? +)\d\d?:\d\d.*)?$"
TIME = r"(?i)^\d{1,3}:[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[ap]m|z|[+-]\d\d:?\d\d)?$"


def read_times(table: Table, name: str) -> NDArray[np.float64]:
    """Seconds since midnight, or of a duration such as 25:30, with NaN where one is missing."""
    texts, positions = distinct(cells := table.cells(name, NO_NUMBER))
    shaped = pd.Series(texts, dtype=object).where(lambda each: each.str.match(TIME), "")
    plain = shaped.where(shaped.str.fullmatch(r"[\d:.]+"), "")
    spans = pd.to_timedelta(
        plain.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True), errors="coerce"
    )
    seconds = spans.dt.total_seconds().to_numpy(np.float64, copy=True)
    worded = (shaped != plain).to_numpy()  # with "PM" or a zone
    seconds[worded] = _seconds("1970-01-02 " + shaped[worded], "mixed") % DAY
    return _checked(table, name, cells, seconds[positions], "time")


def is_day_first(table: Table, name: str, usual: bool | None = None) -> bool | None:
    """Whether 01/02/2024 is in February, by the user's word or the column's; or else `usual`."""
    if table.source.dates:
        return table.source.dates == "day-first"
    texts = pc.unique(table.columns[name]).to_pylist()
    for match in filter(None, (re.match(_YEAR_LAST, text) for text in texts)):
        if max(int(match[1]), int(match[2])) > 12:
            return int(match[1]) > 12
        usual = True if match[4] else usual  # nobody puts the month first between dots
    return usual


def read_dates(table: Table, name: str, day_first: bool | None) -> NDArray[np.float64]:
    """Seconds since 1970 in UTC, with NaN where a date is missing. No zone means UTC."""
    texts, positions = distinct(cells := table.cells(name))
    shaped = np.array([bool(re.match(DATE, text)) for text in texts], bool)
    if day_first is None:
        in_doubt = np.array([bool(re.match(_YEAR_LAST, text)) for text in texts], bool) & shaped
        if in_doubt.any():
            problem = "{} could start with the day or the month"
            remedy = f"pass {table.source.option('dates')} day-first or month-first"
            raise table.error_at(in_doubt[positions], name, problem, remedy)

    ordered = pd.Series([_year_first(text, day_first) for text in texts], dtype=object)
    seconds = np.full(len(texts), np.nan)
    for style in ("ISO8601", "mixed"):  # the second is slow, and knows names of months and "PM"
        todo = shaped & np.isnan(seconds)
        seconds[todo] = _seconds(ordered[todo], style)
    return _checked(table, name, cells, seconds[positions], "date")


def _checked(table: Table, name: str, cells: Cells, seconds: Any, noun: str) -> NDArray[np.float64]:
    if (stray := np.isnan(seconds) & np.asarray(pc.is_valid(cells), bool)).any():
        remedy = f"write it as {_EXAMPLES[noun]}, or {table.source.if_missing}"
        raise table.error_at(stray, name, f"{{}} is not a {noun} like the others", remedy)
    return np.asarray(seconds)


def _seconds(texts: Any, style: str) -> NDArray[np.float64]:
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(texts, format=style, utc=True, errors="coerce")
    return np.asarray((moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds())


def _year_first(text: str, day_first: bool | None) -> str:
    if not (match := re.match(_YEAR_LAST, text)):
        return text
    day, month = (int(match[i]) for i in ((1, 2) if day_first else (2, 1)))
    year = int(match[3] or match[4])
    if year < 100:
        year += 2000 if year < 69 else 1900  # as strptime has it
    # A month of 13 must fail, where the parser would swap it with the day.
    return f"{year}-{month:02}-{day:02}{text[match.end() :]}" if month <= 12 else "invalid"
