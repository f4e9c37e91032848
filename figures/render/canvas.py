"""A figure with its notes beneath it, written in each format, and the CSV of what it plots."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, NullLocator
from PIL import Image

from dtp.records.files import atomic
from figures.render import escaping, notes, style
from figures.render.table import write_csv
from figures.results import Entry, Results, Row

_NARROW = 5.0  # inches; below it, panels stack and legends go beneath
_NOTE_SIZE, _NOTE_LINE, _BANNER_LINE = 7, 0.135, 0.17
_LETTERS_PER_INCH_AT_ONE_POINT = 129
#: No dates or versions, so that the same records give the same bytes.
_METADATA = {
    "png": ("Software",),
    "pdf": ("Creator", "Producer", "CreationDate"),
    "svg": ("Creator", "Date"),
}


@dataclass
class Canvas:
    """A figure that gets no `rows` is written as a statement of what is missing."""

    figure: Figure
    entries: list[Entry]  # those that its notes speak of
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    legend: tuple[Sequence[Line2D], Sequence[str]] = ((), ())

    @property
    def is_narrow(self) -> bool:
        return self.figure.get_figwidth() < _NARROW

    def side_by_side(self, panels: int, shrink: float = 0.65) -> tuple[int, int]:
        """The rows and columns for these panels. A narrow figure stacks them, and grows."""
        if not self.is_narrow:
            return 1, panels
        self.figure.set_figheight(shrink * panels * self.figure.get_figheight())
        return panels, 1

    def letters(self, share: float = 1, size: float | None = None) -> int:
        """About how many letters fit in this share of the width."""
        size = size or matplotlib.rcParams["font.size"]
        letters = share * self.figure.get_figwidth() * _LETTERS_PER_INCH_AT_ONE_POINT / size
        return max(8, int(letters))

    def legend_of(self, axes: Axes, beside: bool = False, **options: Any) -> None:
        """One legend from this panel's lines: below the figure, or `beside` where there is room."""
        # Named explicitly, since matplotlib would hide a name that starts with an underscore.
        legend = list(axes.lines), [str(line.get_label()) for line in axes.lines]
        if beside and not self.is_narrow:
            axes.legend(*legend, loc="upper left", bbox_to_anchor=(1, 1.02), **options)
        else:
            self.legend = legend


Draw = Callable[[Results, list[Entry], Canvas], None]


def plot(
    *kinds: str,
    height: float = 3.4,
    by_method: bool = True,
    every_dataset: bool = False,
    one_task: bool = False,
) -> Callable[[Draw], Callable[[Results, Path], None]]:
    """Turn a function that draws the entries of these kinds into an output's `make`.

    The notes gain what the entries lack and their protocol, with each method's own if `by_method`.
    """

    def make(draw: Draw, results: Results, stem: Path) -> None:
        narrowed = notes.one_task(results) if one_task else []
        results = results.on_one_task if one_task else results
        entries = results.of(*kinds) if every_dataset else results.of_first_dataset(*kinds)
        options = results.figure
        own = style.own_fonts() if options.own_fonts else {}
        with matplotlib.style.context(["default", style.SHEET, own]):
            canvas = Canvas(Figure(figsize=(options.width, height)), entries, notes=narrowed)
            draw(results, entries, canvas)
            entries = canvas.entries
            missing = notes.problems(results, entries) + notes.left_out(results, entries)
            said = [*canvas.notes, *notes.protocol(results, entries, by_method), *missing]
            said = [*said, *notes.provenance(results, entries)] if options.footnote else []
            if not canvas.rows:
                said = missing = canvas.notes + missing or [notes.NO_RECORDS]
                canvas = Canvas(Figure(figsize=(options.width, 0.4)), entries)
                canvas.figure.add_subplot().set_axis_off()
                canvas.figure.axes[0].text(0, 0.3, "Nothing to draw", size=11)
            legend_size = FontProperties(size=own.get("legend.fontsize", 8)).get_size_in_points()
            _frame(canvas, notes.banner(results), said, legend_size)
            for text in canvas.figure.findobj(Text):
                text.set_text(_drawable(text.get_text()))
            for suffix in options.formats:
                with atomic(Path(f"{stem}.{suffix}")) as path:
                    canvas.figure.savefig(path, metadata=dict.fromkeys(_METADATA[suffix]))
                    if suffix == "png":  # 256 colours serve a plot, in a third of the bytes
                        image = Image.open(path).convert("RGB")
                        image.quantize().save(path, "png", dpi=image.info["dpi"])
            write_csv(results, stem, canvas.rows, (), *missing)

    return lambda draw: partial(make, draw)


def label(text: str, width: int = 28) -> str:
    """A user's name for something, wrapped to leave room for the plot."""
    line = _drawable(escaping.one_line(text))
    return textwrap.fill(line, width, max_lines=3, placeholder="…")


def plain_ticks(axis: Axis, ticks: Sequence[float] | None = None) -> None:
    """Label a logarithmic axis with ordinary numbers: these, or else enough for its range."""
    low, high = axis.get_view_interval()
    if ticks is not None:
        axis.set_major_locator(FixedLocator(ticks))
    elif high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))


def _drawable(text: str) -> str:
    """With a code point in place of each letter that the font lacks."""
    has = get_font(findfont(FontProperties())).get_char_index
    return "".join(c if c == "\n" or has(ord(c)) else escaping.code_point(c) for c in text)


def _frame(canvas: Canvas, banner: str, said: list[str], legend_size: float) -> None:
    """Grow the figure by its banner, legend and notes, so that the plot keeps its size."""
    figure, (handles, names) = canvas.figure, canvas.legend
    lines = textwrap.wrap(escaping.one_line(" ".join(said)), canvas.letters(size=_NOTE_SIZE))
    notes_height = _NOTE_LINE * len(lines) + (0.08 if lines else 0)
    widths = [max(map(len, name.split("\n"))) + 9 for name in names]  # with a sample of its line
    room = canvas.letters(size=legend_size)
    columns = max(1, len(names) if sum(widths) <= room else room // max(widths))
    banners = textwrap.wrap(banner, canvas.letters(0.85))
    tallest = max((name.count("\n") + 1 for name in names), default=0)
    row_height = (0.15 * tallest + 0.06) * legend_size / 8
    below = notes_height + row_height * math.ceil(len(names) / columns)
    above, plot = _BANNER_LINE * len(banners) + (0.09 if banners else 0), figure.get_figheight()
    total = below + plot + above
    figure.set_figheight(total)
    figure.set_layout_engine("constrained", rect=(0, below / total, 1, plot / total))
    if names:
        look: style.Look = {"fontsize": legend_size, "columnspacing": 1, "handlelength": 3.6}
        look |= {"loc": "upper center", "bbox_to_anchor": (0.5, below / total), "borderaxespad": 0}
        figure.legend(handles, names, ncols=columns, **look)
    for number, text in enumerate(lines, start=1):
        y = (notes_height - _NOTE_LINE * number) / total
        figure.text(0.01, y, text, size=_NOTE_SIZE, color="#444444")
    for number, text in enumerate(banners, start=1):
        figure.text(0.01, 1 - _BANNER_LINE * number / total, text, weight="bold", color="#B3261E")
