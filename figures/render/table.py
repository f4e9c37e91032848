"""A table as data, and its files: a CSV for programs, and Markdown and LaTeX for reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dtp.records.files import write_text
from figures.render import notes
from figures.render.csv_file import Row, beside, write_csv
from figures.render.escaping import markdown
from figures.render.latex_table import as_latex
from figures.render.section import Bold, Section
from figures.results import Results


@dataclass(frozen=True)
class Table:
    """What an output's `as_table(results)` gives, so that the report can show it too."""

    title: str
    sections: Sequence[Section]
    remarks: Sequence[str] = ()
    rows: Sequence[Row] = ()  # of the CSV
    columns: Sequence[str] = ()  # its first ones, which it has even without rows
    missing: Sequence[str] = ()  # what has no row

    def closing(self, results: Results) -> list[str]:
        """The sentences beneath the sections."""
        if not self.sections:
            return notes.nothing_to_show(results, results.entries)
        return [*self.remarks, *notes.provenance(results, results.entries)]

    def write(self, results: Results, stem: Path) -> None:
        title, banner = f"{self.title} (preset {results.preset})", notes.banner(results)
        closing = [*self.closing(results), *results.notes]
        write_csv(results, stem, self.rows, self.columns, self.missing)
        write_text(beside(stem, "md"), _as_markdown(title, banner, self.sections, closing))
        write_text(beside(stem, "tex"), as_latex(title, banner, self.sections, closing))


def _as_markdown(title: str, banner: str, sections: Sequence[Section], closing: list[str]) -> str:
    blocks = [f"## {markdown(title)}", banner and f"> **{banner}**"]
    for section in sections:
        blocks.append(section.heading and f"### {markdown(section.heading)}")
        if section.rows:
            rule = ["---" if name in section.words else "--:" for name in section.header]
            header, *rows = ([*map(_markdown_cell, row)] for row in (section.header, *section.rows))
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
        blocks.append("\n".join(f"- {markdown(note)}" for note in section.notes))
    return "\n\n".join(filter(None, [*blocks, *map(markdown, closing)])) + "\n"


def _markdown_cell(cell: str) -> str:
    return f"**{markdown(cell)}**" if isinstance(cell, Bold) else markdown(cell)
