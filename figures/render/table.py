"""A table for reading, written as Markdown and as LaTeX."""

from collections.abc import Sequence
from pathlib import Path

from dtp.files import write_text
from figures.render.csv_file import beside
from figures.render.latex_table import as_latex
from figures.render.section import Bold, Section
from figures.results import Results
from figures.text import notes
from figures.text.escaping import markdown


def write_table(
    results: Results,
    stem: Path,
    title: str,
    sections: Sequence[Section],
    remarks: Sequence[str] = (),
) -> None:
    title = f"{title} (preset {results.preset})"
    closing = [*remarks, *notes.provenance(results)]
    if not sections:
        closing = notes.nothing_to_show(results, results.entries)
    banner = notes.banner(results)
    write_text(beside(stem, "md"), _as_markdown(title, banner, sections, closing))
    write_text(beside(stem, "tex"), as_latex(title, banner, sections, closing))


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
