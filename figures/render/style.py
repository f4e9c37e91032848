"""One look for each method in every figure, which also tells them apart in greyscale."""

from typing import Any

import matplotlib as mpl

from figures.results import Results

Look = dict[str, Any]  # keyword arguments for matplotlib

# Okabe and Ito's colours, which stay distinct for colour-blind readers, and then some more.
GREY, BLUE, ORANGE, GREEN, RED = "#555555", "#0072B2", "#E69F00", "#009E73", "#D55E00"
_COLOURS: tuple[str, ...] = (
    GREY,
    BLUE,
    ORANGE,
    GREEN,
    RED,
    "#CC79A7",
    "#000000",
    "#8C564B",
    "#56B4E9",
)
_COLOURS += ("#332288", "#999933", "#882255", "#117733")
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
_MARKERS = "Xos^Dv*Ph<>pd8H"  # the lists differ in length, so that later methods differ too

#: The points of negatives and of positives.
CLASSES: tuple[Look, ...] = (
    {"label": "Negative", "ls": "", "marker": "o", "ms": 3.5, "mew": 0.7, "mfc": "none", "c": BLUE},
    {"label": "Positive", "ls": "", "marker": "^", "ms": 4.5, "mew": 0, "c": RED},
)

RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "figure.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.handlelength": 4.4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 200,
    "svg.hashsalt": "deeptoppush",  # or else its names are random
    "text.parse_math": False,  # a $ in a name is a $
}


def own_fonts() -> dict[Any, Any]:
    """The fonts and their sizes, where the user's matplotlibrc sets them."""
    written = mpl.rc_params_from_file(mpl.matplotlib_fname(), use_default_template=False)
    own = dict(written.find_all(r"font|(title|label)(size|weight)"))
    following = {
        "axes.titlesize": "medium",
        "figure.titlesize": "medium",
        "legend.fontsize": "small",
    }
    return following | own if "font.size" in own else own


def line(results: Results, method: str) -> Look:
    look = marked_line(results, method)
    return {key: look[key] for key in ("color", "linestyle")}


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
