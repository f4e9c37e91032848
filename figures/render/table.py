"""A table as data, and its files: a CSV for programs, and Markdown and LaTeX for reading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dtp.records.files import write_text
from figures.render import latex_table, notes
from figures.render.csv_file import write_csv
from figures.render.escaping import latex, markdown
from figures.render.wording import Bold
from figures.results import Results, Row

#: The headers of the columns that hold words. The others hold numbers, and align right.
_WORDS = {"Dataset", "Method", "Features", "Licence", "Hardware", "Status", "Record", "Metric"}
_WORDS |= {"Claim", "Verdict", "Size", "Remarks", "Outcome", "Settings", "Chosen", "On the edge"}


@dataclass(frozen=True)
class Section:
    heading: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    folded: str = ""  # the report hides it under this heading until it is asked for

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


@dataclass(frozen=True)
class Table:
    """What an output's `as_table(results)` gives, so that the report can show it too."""

    title: str
    sections: Sequence[Section]
    remarks: Sequence[str]
    rows: list[Row]  # of the CSV
    columns: Sequence[str] = ()  # the keys of the rows that it takes; otherwise all
    missing: Sequence[str] = ()  # what has no row

    def closing(self, results: Results) -> list[str]:
        """The sentences beneath the sections."""
        if not self.sections:
            return notes.problems(results, results.entries) or [notes.NO_RECORDS]
        return [*filter(None, self.remarks), *notes.provenance(results, results.entries)]


def writer(as_table: Callable[[Results], Table]) -> Callable[[Results, Path], None]:
    """The `make` of a table."""

    def make(results: Results, stem: Path) -> None:
        table, banner = as_table(results), notes.banner(results)
        title = f"{table.title} (preset {results.preset})"
        closing = [*table.closing(results), *results.notes]
        write_csv(results, stem, table.rows, table.columns, " ".join(table.missing))
        blocks = [f"## {markdown(title)}", banner and f"> **{banner}**"]
        blocks += [*map(Section.as_markdown, table.sections), *map(markdown, closing)]
        write_text(Path(f"{stem}.md"), "\n\n".join(filter(None, blocks)) + "\n")
        blocks = [*map(Section.as_latex, table.sections)]
        write_text(Path(f"{stem}.tex"), latex_table.document(title, banner, blocks, closing))

    return make


def _markdown_cell(cell: str) -> str:
    return f"**{markdown(cell)}**" if isinstance(cell, Bold) else markdown(cell)
