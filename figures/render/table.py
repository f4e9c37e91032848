"""A table as data, and its files: a CSV for programs, and Markdown and LaTeX for reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from dtp.records.files import write_text
from figures.render import latex_table, notes
from figures.render.escaping import latex, markdown, spreadsheet
from figures.render.wording import Bold
from figures.results import Results, Row, grouped

#: The headers of the columns that hold words. The others hold numbers, and align right.
_WORDS = {"Dataset", "Method", "Features", "Licence", "Hardware", "Status", "Record", "Metric"}
_WORDS |= {"Claim", "Verdict", "Size", "Remarks", "Outcome", "Settings", "Chosen", "On the edge"}


@dataclass(frozen=True)
class Section:
    heading: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    folded: str = ""  # it is hidden under this heading until it is asked for

    def as_markdown(self) -> str:
        blocks = [self.heading and f"### {markdown(self.heading)}"]
        if self.rows:
            rule = ["---" if name in _WORDS else "--:" for name in self.header]
            header, *rows = ([*map(_markdown_cell, row)] for row in (self.header, *self.rows))
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
        blocks.append("\n".join(f"- {markdown(note)}" for note in self.notes if note))
        return "\n\n".join(filter(None, blocks))

    def as_latex(self) -> str:
        blocks = [self.heading and rf"\medskip\textbf{{{latex(self.heading)}}}\par\nobreak"]
        blocks += latex_table.tabulars(self.header, self.rows, _WORDS) if self.rows else []
        return "\n\n".join(filter(None, [*blocks, *map(latex, self.notes)]))


def write_table(
    results: Results,
    stem: Path,
    title: str,
    sections: list[Section],
    *remarks: str,
    label: str = "",
) -> None:
    """As Markdown and LaTeX. Without sections, it says what is missing.

    With a `label`, the LaTeX is the first section as a float, whose caption is the first remark.
    """
    title, banner = f"{title} (preset {results.preset})", notes.banner(results)
    closing = [*filter(None, remarks), *notes.provenance(results, results.entries)]
    if not sections:
        closing = notes.problems(results, results.entries) or [notes.NO_RECORDS]
    closing += results.notes
    blocks = [f"## {markdown(title)}", banner and f"> **{banner}**"]
    for fold, group in groupby(sections, lambda section: section.folded):
        text = "\n\n".join(map(Section.as_markdown, group))
        blocks.append(
            f"<details><summary>{fold}</summary>\n\n{text}\n\n</details>" if fold else text
        )
    blocks += map(markdown, closing)
    write_text(Path(f"{stem}.md"), "\n\n".join(filter(None, blocks)) + "\n")
    if label and sections:
        first, caption = sections[0], f"{banner} {remarks[0]}"
        tabular = "".join(latex_table.tabulars(first.header, first.rows, _WORDS, narrowest=24))
        said = [*first.notes, *notes.provenance(results, results.entries), *results.notes]
        source = latex_table.floating(label, caption, tabular, said)
    else:
        source = latex_table.document(title, banner, [*map(Section.as_latex, sections)], closing)
    write_text(Path(f"{stem}.tex"), source)


def _markdown_cell(cell: str) -> str:
    return f"**{markdown(cell)}**" if isinstance(cell, Bold) else markdown(cell)


def write_csv(
    results: Results, stem: Path, rows: list[Row], columns: Sequence[str] = (), *absent: str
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
        if rows and "positive" in table:  # each row is one run, whose task is its own
            table["caveat"] = ["; ".join(notes.caveats([row["entry"]])) for row in rows]
    if absent:
        table["missing"] = pd.Series([" ".join(absent)])
    write_text(Path(f"{stem}.csv"), table.map(_csv_cell).to_csv(index=False, lineterminator="\n"))


def _csv_cell(value: Any) -> str:
    if isinstance(value, str):
        return spreadsheet(value)
    # Twelve digits hide the last bit, which may differ between machines.
    return "" if pd.isna(value) else f"{value:.12g}"
