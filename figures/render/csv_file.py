"""The CSV of a table or figure: plain rows under one header, with rates from 0 to 1."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dtp.records.files import write_text
from figures.render import escaping, notes
from figures.results import Results, Row, grouped


def write_csv(
    results: Results, stem: Path, rows: list[Row], columns: Sequence[str], absent: str
) -> None:
    """Without `columns` it has all the rows' keys. What is `absent` is said in the first row."""
    table = pd.DataFrame(rows or [{}], columns=[*columns] or None, dtype=object)
    table["state"] = notes.state(results)
    caveats = {
        k: "; ".join(notes.caveats(v)) for k, v in grouped(results.entries, "dataset").items()
    }
    if any(caveats.values()):
        first = next(iter(caveats.values()))  # a figure of one dataset has no column that names it
        table["caveat"] = table.dataset.map(caveats) if "dataset" in table else first
    if absent:
        table["missing"] = pd.Series([absent])
    write_text(Path(f"{stem}.csv"), table.map(_cell).to_csv(index=False, lineterminator="\n"))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return escaping.spreadsheet(value)
    # Twelve digits hide the last bit, which may differ between machines.
    return "" if pd.isna(value) else f"{value:.12g}"
