"""One look for each method in every figure, which also tells them apart in greyscale."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes

from figures.results import Results

Look = dict[str, Any]  # keyword arguments for matplotlib

# Okabe and Ito's colours, which stay distinct for colour-blind readers, and then some more.
GREY, BLUE, ORANGE, GREEN, RED = "#555555", "#0072B2", "#E69F00", "#009E73", "#D55E00"
_FURTHER = ("#CC79A7", "#000000", "#8C564B", "#56B4E9", "#332288", "#999933", "#882255", "#117733")
_BRIGHT = ("#AA22DD", "#EE1155", "#00BBBB", "#77CC00")
_COLOURS = (GREY, BLUE, ORANGE, GREEN, RED, *_FURTHER, *_BRIGHT)
_DASHES = (
    (1, 1.4),
    (),
    (5, 1.5, 1, 1.5),
    (3, 2.4),
    (10, 2.4),
    (4, 1.5, 1, 1.5, 1, 1.5),
    (1, 3),
    (9, 2, 3, 2),
)
_MARKERS = "Xos^Dv*Ph<>pd+x123"  # the lists differ in length, so that later methods differ too

#: The points of negatives and of positives.
CLASSES: tuple[Look, ...] = (
    {"label": "Negative", "ls": "", "marker": "o", "ms": 3.5, "mew": 0.7, "mfc": "none", "c": BLUE},
    {"label": "Positive", "ls": "", "marker": "^", "ms": 4.5, "mew": 0, "c": RED},
)

SHEET = Path(__file__).with_name("figures.mplstyle")


def own_fonts() -> dict[Any, Any]:
    """The fonts and their sizes, where the user's matplotlibrc sets them."""
    written = mpl.rc_params_from_file(mpl.matplotlib_fname(), use_default_template=False)
    own = dict(written.find_all(r"font|(title|label)(size|weight)"))
    following = dict.fromkeys(("axes.titlesize", "figure.titlesize"), "medium")
    following["legend.fontsize"] = "small"
    return following | own if "font.size" in own else own


def marked_line(results: Results, method: str) -> Look:
    return marked_look(results.methods[method].style if method in results.methods else 0)


def marked_look(place: int) -> Look:
    dashes = _DASHES[place % len(_DASHES)]
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "linestyle": (0, dashes) if dashes else "-",
        "marker": _MARKERS[place % len(_MARKERS)],
        "markerfacecolor": "white",
    }


def category_axis(axes: Axes, names: list[str]) -> None:
    """A row for each name, from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
