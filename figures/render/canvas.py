"""A figure with its notes beneath it, written as PDF, PNG and the plotted CSV."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator

from dtp.files import atomic
from figures.render import style
from figures.render.csv_file import Row, beside, write_csv
from figures.results import Entry, Results
from figures.text import escaping, notes

_WIDTH = 6.5  # inches: the text width of a one-column paper
_NOTE_SIZE, _NOTE_LINE, _NOTE_CHARACTERS = 7, 0.135, 120
_BANNER_HEIGHT = 0.26


@dataclass
class Canvas:
    """A figure that gets no `rows` is written as a statement of what is missing."""

    figure: Figure
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    legend: tuple[Sequence[Line2D], Sequence[str]] = ((), ())


@contextmanager
def drawing(
    results: Results, stem: Path, entries: Sequence[Entry] = (), height: float = 3.4
) -> Iterator[Canvas]:
    """Yield a canvas to draw `entries` on, and write it. What they lack is added to its notes."""
    with matplotlib.style.context(["default", style.RC]):  # whatever the user's matplotlibrc says
        canvas = Canvas(Figure(figsize=(_WIDTH, height)))
        yield canvas
        missing = notes.problems(results, entries)
        if not canvas.rows:
            missing = missing or canvas.notes or notes.nothing_to_show(results, entries)
            canvas = Canvas(Figure(figsize=(_WIDTH, 0.4)))
            canvas.figure.add_subplot().set_axis_off()
            canvas.figure.axes[0].text(0, 0.3, "Nothing to draw", size=11)
        provenance = notes.provenance(results) if canvas.rows else []
        _frame(canvas, notes.banner(results), [*canvas.notes, *missing, *provenance])
        _find_fonts(canvas.figure)
        with atomic(beside(stem, "png")) as path:
            canvas.figure.savefig(path, metadata={"Software": None})
        with atomic(beside(stem, "pdf")) as path:
            canvas.figure.savefig(
                path, metadata=dict.fromkeys(("Creator", "Producer", "CreationDate"))
            )
        write_csv(results, stem, canvas.rows, missing=missing)


def label(text: str, width: int = 28) -> str:
    """A user's name for something, wrapped to leave room for the plot."""
    return textwrap.fill(escaping.one_line(text), width, max_lines=3, placeholder="…")


def title(text: str) -> str:
    return label(text, 64)


def legend_beside(axes: Axes, **options: Any) -> None:
    lines, names = _named_lines(axes)
    axes.legend(
        lines, names, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0, **options
    )


def legend_below(canvas: Canvas, axes: Axes) -> None:
    """One legend for several panels, from the lines of this one."""
    canvas.legend = _named_lines(axes)


def plain_ticks(axis: Axis, ticks: Sequence[float] | None = None) -> None:
    """Label a logarithmic axis with ordinary numbers: these, or else enough for its range."""
    low, high = axis.get_view_interval()
    if ticks is not None:
        axis.set_major_locator(FixedLocator(ticks))
    elif high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))


def _named_lines(axes: Axes) -> tuple[list[Line2D], list[str]]:
    # Given explicitly, since matplotlib would hide a name that starts with an underscore.
    return list(axes.lines), [str(line.get_label()) for line in axes.lines]


def _frame(canvas: Canvas, banner: str, said: list[str]) -> None:
    """Grow the figure by its banner, legend and notes, so that the plot keeps its size."""
    figure, (handles, names) = canvas.figure, canvas.legend
    lines = textwrap.wrap(escaping.one_line(" ".join(said)), _NOTE_CHARACTERS)
    notes_height = _NOTE_LINE * len(lines) + (0.08 if lines else 0)
    columns = 5 if sum(map(len, names)) < 48 and len(names) <= 5 else 3
    tallest = max((name.count("\n") + 1 for name in names), default=0)
    below = notes_height + (0.15 * tallest + 0.06) * math.ceil(len(names) / columns)
    above, plot = _BANNER_HEIGHT if banner else 0, figure.get_figheight()
    total = below + plot + above
    figure.set_figheight(total)
    figure.set_layout_engine("constrained", rect=(0, below / total, 1, plot / total))
    if names:
        place: style.Look = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, below / total),
            "borderaxespad": 0,
        }
        figure.legend(
            handles, names, ncols=columns, columnspacing=1, fontsize=8, handlelength=3.6, **place
        )
    for number, text in enumerate(lines, start=1):
        y = (notes_height - _NOTE_LINE * number) / total
        figure.text(0.01, y, text, size=_NOTE_SIZE, color="#444444")
    if banner:
        figure.text(0.01, 1 - 0.18 / total, banner, weight="bold", color="#B3261E")


def _find_fonts(figure: Figure) -> None:
    """Set other scripts in an installed font that has them, or else spell out their code points."""
    usual = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    for text in figure.findobj(Text):
        lacking = {c for c in text.get_text() if c != "\n" and ord(c) not in usual}
        families = ["DejaVu Sans"]
        for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.fname):
            if not lacking:
                break
            if font.weight == 400 and font.style == "normal" and "Last Resort" not in font.name:
                has = font_manager.get_font(font.fname).get_charmap()
                if found := {c for c in lacking if ord(c) in has}:
                    families.append(font.name)
                    lacking -= found
        if len(families) > 1:
            text.set_fontfamily(families)
        if lacking:
            text.set_text(
                "".join(escaping.code_point(c) if c in lacking else c for c in text.get_text())
            )
