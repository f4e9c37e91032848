"""The CSV of a table or figure: plain rows under one header, with rates from 0 to 1."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dtp.records.files import write_text
from figures.render import escaping, notes
from figures.results import Results

Row = Mapping[str, Any]


def beside(stem: Path, suffix: str) -> Path:
    """Unlike `with_suffix`, this keeps a dot in a dataset's name."""
    return stem.with_name(f"{stem.name}.{suffix}")


def write_csv(
    results: Results,
    stem: Path,
    rows: Sequence[Row],
    columns: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> None:
    """Every row gets a `state`. What is `missing`, and so has no row, is said in the first."""
    header = [*dict.fromkeys([*columns, *(key for row in rows for key in row)]), "state"]
    lines = [{**row, "state": notes.state(results)} for row in rows or [{}]]
    if missing:
        header.append("missing")
        lines[0]["missing"] = " ".join(missing)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_cell(line.get(key)) for key in header] for line in lines)
    write_text(beside(stem, "csv"), text.getvalue())


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return escaping.spreadsheet(value)
    if isinstance(value, bool):
        return str(int(value))
    # Twelve digits hide the last bit, which may differ between machines.
    return f"{value:.12g}" if isinstance(value, float) else str(value)
