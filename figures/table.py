"""A table for reading, written as Markdown and as LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dtp.files import write_text
from figures import notes
from figures.csv_file import beside
from figures.escaping import latex, markdown
from figures.results import Results

_ROWS_PER_PAGE = 36
_CHARACTERS_PER_LINE = 100  # at \footnotesize, on a page with narrow margins

# LaTeX sets \@nodocument to \relax at \begin{document}, which tells the two uses apart.
_LATEX_START = r"""% Compile this file alone, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\tablesend{}\else
  \documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs}
  \def\tablesend{\end{document}}\begin{document}\fi
\begingroup\footnotesize\setlength{\parindent}{0pt}\setlength{\tabcolsep}{4pt}\raggedright
"""
_LATEX_END = "\\par\\endgroup\n\\tablesend\n"


class Bold(str):
    """A cell that stands out."""


@dataclass
class Section:
    heading: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    #: The headers of the columns that hold words. The others hold numbers, and align right.
    words: Sequence[str] = field(default=("Dataset", "Method"))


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
    write_text(beside(stem, "tex"), _as_latex(title, banner, sections, closing))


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


def _as_latex(title: str, banner: str, sections: Sequence[Section], closing: list[str]) -> str:
    blocks = [rf"{{\normalsize\textbf{{{latex(title)}}}}}", banner and rf"\emph{{{banner}}}"]
    for section in sections:
        heading = section.heading and rf"\medskip\textbf{{{latex(section.heading)}}}\par\nobreak"
        blocks.append(heading)
        # A tabular cannot break across pages, so a long one is set as several.
        for start in range(0, len(section.rows), _ROWS_PER_PAGE):
            blocks.append(_tabular(section, section.rows[start : start + _ROWS_PER_PAGE]))
        blocks += map(latex, section.notes)
    blocks += [rf"\medskip {latex(remark)}" for remark in closing]
    return _LATEX_START + "\n\n".join(filter(None, blocks)) + "\n" + _LATEX_END


def _tabular(section: Section, rows: Sequence[Sequence[str]]) -> str:
    widths = _wrapped_widths(section)

    def line(row: Sequence[str]) -> str:
        cells = (rf"\textbf{{{latex(c)}}}" if isinstance(c, Bold) else latex(c) for c in row)
        ragged = (rf"\raggedright {c}" if w else c for c, w in zip(cells, widths, strict=True))
        return " & ".join(ragged) + r" \tabularnewline"

    columns = "".join(
        rf"p{{{width:.3f}\linewidth}}" if width else "l" if name in section.words else "r"
        for name, width in zip(section.header, widths, strict=True)
    )
    head = [
        rf"\smallskip\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        line(section.header),
    ]
    return "\n".join(
        [*head, r"\midrule", *map(line, rows), r"\bottomrule", r"\end{tabular}\smallskip"]
    )


def _wrapped_widths(section: Section) -> list[float]:
    """The share of the line for each column that must wrap to fit the page, and 0 for the rest."""
    columns = list(zip(section.header, *section.rows, strict=True))
    natural = [max(map(len, column)) for column in columns]
    limit = max(natural)
    while limit > 8 and sum(min(width, limit) + 2 for width in natural) > _CHARACTERS_PER_LINE:
        limit -= 1
    return [limit / _CHARACTERS_PER_LINE if width > limit else 0 for width in natural]
