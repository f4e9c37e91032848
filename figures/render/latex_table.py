"""A table's sections as LaTeX that fits the page, and needs no package but booktabs."""

import math
from collections.abc import Iterator, Sequence

from figures.render.escaping import latex
from figures.render.wording import Bold

# At \footnotesize, on a page with narrow margins.
_LINES_PER_TABULAR, _CHARACTERS_PER_LINE = 52, 112

# LaTeX sets \@nodocument to \relax at \begin{document}, which tells the two uses apart.
_START = r"""% Compile this file alone, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\tablesend{}\else
  \documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs}
  \def\tablesend{\end{document}}\begin{document}\fi
"""
_SMALL = r"\footnotesize\setlength{\parindent}{0pt}\setlength{\tabcolsep}{4pt}\raggedright"
_BOTTOM = r"\bottomrule\end{tabular}\smallskip"
_END = "\\par\\endgroup\n\\tablesend\n"


def document(title: str, banner: str, blocks: Sequence[str], closing: Sequence[str]) -> str:
    top = [rf"{{\normalsize\textbf{{{latex(title)}}}}}", banner and rf"\emph{{{banner}}}"]
    remarks = [rf"\medskip {latex(remark)}" for remark in closing]
    return (
        f"{_START}\\begingroup{_SMALL}\n"
        + "\n\n".join(filter(None, [*top, *blocks, *remarks]))
        + "\n"
        + _END
    )


def floating(label: str, caption: str, tabular: str, closing: Sequence[str]) -> str:
    """One `table`. If it is too wide, it shrinks to the text where graphicx is loaded."""
    lines = [
        r"\begin{table}\centering",
        rf"\caption[{latex(label.capitalize())}]{{{latex(caption)}}}\label{{tab:{label}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        tabular + "}",
        rf"\par\smallskip\raggedright {latex(' '.join(closing))}",
        r"\end{table}",
    ]
    return (
        _START.replace("{booktabs}", "{booktabs,graphicx}") + "\n".join(lines) + "\n\\tablesend\n"
    )


def _length(cell: str) -> int:
    """pdflatex spells out the characters of other scripts."""
    return len(cell) + 8 * latex(cell).count(r"\Umathchar")


def tabulars(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: set[str], narrowest: int = 8
) -> Iterator[str]:
    """A tabular cannot break across pages, so a long one is set as several."""
    widths = [max(map(_length, cells)) for cells in zip(header, *rows, strict=True)]
    limit = max(widths)  # the most characters that a column may have before it wraps
    while (
        limit > narrowest and sum(min(width, limit) + 2 for width in widths) > _CHARACTERS_PER_LINE
    ):
        limit -= 1
    wrapped = [width > limit for width in widths]

    def line(row: Sequence[str]) -> str:
        cells = (rf"\textbf{{{latex(c)}}}" if isinstance(c, Bold) else latex(c) for c in row)
        ragged = (rf"\raggedright {c}" if w else c for c, w in zip(cells, wrapped, strict=True))
        return " & ".join(ragged) + r" \tabularnewline"

    paragraph = rf"p{{{limit / _CHARACTERS_PER_LINE:.3f}\linewidth}}"
    columns = "".join(
        paragraph if wraps else "l" if name in left else "r"
        for name, wraps in zip(header, wrapped, strict=True)
    )
    top = rf"\smallskip\begin{{tabular}}{{@{{}}{columns}@{{}}}}\toprule"
    between = "\\addlinespace[2pt]\n" if any(wrapped) else "\n"
    step = max(1, _LINES_PER_TABULAR // math.ceil(max(widths) / limit))
    for start in range(0, len(rows), step):
        body = between.join(map(line, rows[start : start + step]))
        yield f"{top}\n{line(header)}\\midrule\n{body}\n{_BOTTOM}"
