"""The sheet of an xlsx workbook that holds the table."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import openpyxl

from dtp.detector.tables.grid import TOP_ROWS, Row, find_header
from dtp.detector.tables.source import InputError, Source, listed
from dtp.detector.tables.table import cell_text


def read_workbook(source: Source, wanted: Sequence[str]) -> Iterator[Row]:
    try:
        with source.path.open("rb") as file:  # given a name, openpyxl would insist on its suffix
            with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            yield from _rows(_sheet(source, {s.title: s for s in book.worksheets}, wanted))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zip, XML or its own parsers raise
        raise source.error(
            f"it cannot be read as an xlsx workbook ({error}); unpack it if it is an archive, "
            "or save it again as xlsx or CSV"
        ) from None


def _sheet(source: Source, sheets: dict[str, Any], wanted: Sequence[str]) -> Any:
    if source.sheet is not None:
        if source.sheet not in sheets:
            raise source.error(f"it has no sheet {source.sheet!r}; choose from {listed(sheets)}")
        return sheets[source.sheet]
    tops = {title: list(islice(_rows(sheet), TOP_ROWS)) for title, sheet in sheets.items()}
    matches = {title: find_header(top, wanted).matches for title, top in tops.items()}
    best = max(sheets, key=lambda title: (matches[title], len(tops[title])))
    rivals = [title for title in sheets if matches[title] == matches[best] > 0]
    if len(rivals) > 1:
        remedy = f"pass {source.option('sheet')} NAME"
        raise source.error(f"the sheets {listed(rivals)} could all be meant; {remedy}")
    if len(sheets) > 1:
        source.note(f"read the sheet {best!r}")
    return sheets[best]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        # A row can run on for thousands of cells that only have a style.
        cells, to_come = [], len(values) - values.count(None)
        for value in values:
            if not to_come:
                break
            cells.append(cell_text(value))
            to_come -= value is not None
        yield number, cells
