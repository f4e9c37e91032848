"""A table's sections as LaTeX that fits the page, and needs no package but booktabs."""

import math
from collections.abc import Iterator, Sequence

from figures.render.escaping import latex
from figures.render.section import Bold, Section

# At \footnotesize, on a page with narrow margins.
_LINES_PER_TABULAR, _CHARACTERS_PER_LINE = 52, 112

# LaTeX sets \@nodocument to \relax at \begin{document}, which tells the two uses apart.
_START = r"""% Compile this file alone, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\tablesend{}\else
  \documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs}
  \def\tablesend{\end{document}}\begin{document}\fi
\begingroup\footnotesize\setlength{\parindent}{0pt}\setlength{\tabcolsep}{4pt}\raggedright
"""
_END = "\\par\\endgroup\n\\tablesend\n"


def as_latex(title: str, banner: str, sections: Sequence[Section], closing: Sequence[str]) -> str:
    blocks = [rf"{{\normalsize\textbf{{{latex(title)}}}}}", banner and rf"\emph{{{banner}}}"]
    for section in sections:
        if section.heading:
            blocks.append(rf"\medskip\textbf{{{latex(section.heading)}}}\par\nobreak")
        blocks += [_tabular(section, rows) for rows in _pages(section)]
        blocks += map(latex, section.notes)
    blocks += [rf"\medskip {latex(remark)}" for remark in closing]
    return _START + "\n\n".join(filter(None, blocks)) + "\n" + _END


def _length(cell: str) -> int:
    """pdflatex spells out the characters of other scripts."""
    return len(cell) + 8 * latex(cell).count(r"\Umathchar")


def _widest(section: Section) -> int:
    """The most characters that a column may have before it wraps."""
    natural = [
        max(map(_length, column)) for column in zip(section.header, *section.rows, strict=True)
    ]
    limit = max(natural)
    while limit > 8 and sum(min(width, limit) + 2 for width in natural) > _CHARACTERS_PER_LINE:
        limit -= 1
    return limit


def _pages(section: Section) -> Iterator[Sequence[Sequence[str]]]:
    """A tabular cannot break across pages, so a long one is set as several."""
    if section.rows:
        longest = max(_length(cell) for row in section.rows for cell in row)
        step = max(1, _LINES_PER_TABULAR // math.ceil(longest / _widest(section)))
        for start in range(0, len(section.rows), step):
            yield section.rows[start : start + step]


def _tabular(section: Section, rows: Sequence[Sequence[str]]) -> str:
    limit = _widest(section)
    wrapped = [
        max(map(_length, c)) > limit for c in zip(section.header, *section.rows, strict=True)
    ]

    def line(row: Sequence[str]) -> str:
        cells = (rf"\textbf{{{latex(c)}}}" if isinstance(c, Bold) else latex(c) for c in row)
        ragged = (rf"\raggedright {c}" if w else c for c, w in zip(cells, wrapped, strict=True))
        return " & ".join(ragged) + r" \tabularnewline"

    paragraph = rf"p{{{limit / _CHARACTERS_PER_LINE:.3f}\linewidth}}"
    columns = "".join(
        paragraph if wraps else "l" if name in section.words else "r"
        for name, wraps in zip(section.header, wrapped, strict=True)
    )
    between = "\\addlinespace[2pt]\n" if any(wrapped) else "\n"
    return "\n".join(
        [
            rf"\smallskip\begin{{tabular}}{{@{{}}{columns}@{{}}}}\toprule",
            line(section.header) + r"\midrule",
            between.join(map(line, rows)),
            r"\bottomrule\end{tabular}\smallskip",
        ]
    )
