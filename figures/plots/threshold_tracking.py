"""The paper's Figure 5. It says that the delayed sample keeps the sampled threshold near the true
one, and the sampled gradient within 90° of the true one."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MultipleLocator

from figures.render import notes, style
from figures.render.canvas import Canvas, label, plain_ticks, plot
from figures.results import Entry, Results
from figures.stats.probes import ALGORITHMS, STARTS, probed, without_angle

_QUANTITIES = {
    "sampled_threshold": "Threshold",
    "rank": "Its rank among\nthe negatives",
    "angle": "Angle to the\ntrue gradient",
}
_TRUE: style.Look = {"ls": "-", "lw": 0.9, "alpha": 0.8}


@plot(*STARTS)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    runs = [e for m in ALGORITHMS for e in entries if e.method == m and e.facts.get("probes")]
    starts = [kind for kind in STARTS if any(entry.kind == kind for entry in runs)]
    # Records of the first release have no ranks.
    quantities = [key for key in _QUANTITIES if key != "rank" or len(probed(runs, key))]
    if not runs:
        return
    canvas.figure.set_figheight(0.6 + 1.45 * len(quantities))
    grid = canvas.figure.subplots(len(quantities), len(starts), sharex="col", squeeze=False)
    canvas.notes.append(
        f"One run of each algorithm on {results.dataset_label(runs[0].dataset)}. A probe "
        "compares a step's threshold with the true one: the score of the highest training "
        "negative, whose rank is 1. A filled marker is a probe at which they are the same."
    )
    for kind, column in zip(starts, grid.T, strict=True):
        own = [entry for entry in runs if entry.kind == kind]
        for key, axes in zip(quantities, column, strict=True):
            _draw(results, axes, own, key)
            axes.set_ylabel(_QUANTITIES[key] if kind == starts[0] else "")
        column[0].set_title(label(f"From {STARTS[kind]}", canvas.letters(0.62 / len(starts))))
        column[-1].set_xlabel("Epoch")
        canvas.notes.append(f"From {STARTS[kind]}: {'; '.join(map(_summary, own))}.")
    methods = list(dict.fromkeys(entry.method for entry in runs))
    lines = [Line2D([], [], **_points(results, method)) for method in methods]
    names = [*(ALGORITHMS[method] for method in methods), "The run's true threshold"]
    canvas.legend = [*lines, Line2D([], [], color=style.GREY, **_TRUE)], names
    canvas.rows += [
        {"method": entry.method, **probe, "trained": entry.kind != "tracking"}
        for entry in runs
        for probe in entry.facts["probes"]
    ]
    if "trained_tracking" in starts:
        canvas.notes.append(notes.trained_start(results))


def _points(results: Results, method: str) -> style.Look:
    return style.marked_line(results, method) | {"linestyle": "", "ms": 3, "mew": 0.7}


def _draw(results: Results, axes: Axes, runs: Sequence[Entry], key: str) -> None:
    for entry in runs:
        epoch, values, true, is_true = (
            np.array([probe.get(name) for probe in entry.facts["probes"]], dtype=float)
            for name in ("epoch", key, "true_threshold", "is_true")
        )
        look, hit = _points(results, entry.method), is_true > 0
        axes.plot(epoch, values, **look)
        axes.plot(epoch[hit], values[hit], **look | {"markerfacecolor": look["color"]})
        if key == "sampled_threshold":
            axes.plot(epoch, true, color=look["color"], **_TRUE)
    if key == "rank":
        axes.set(yscale="log", ylim=(2 * max(10, *probed(runs, key), 1), 0.6))
        plain_ticks(axes.yaxis, [10**power for power in range(8)])
    elif key == "angle":
        axes.axhline(90, color="black", lw=0.8)
        axes.set_ylim(-5, max(95, 5 + probed(runs, key).max(initial=0)))
        axes.yaxis.set_major_locator(MultipleLocator(45))
        axes.yaxis.set_major_formatter("{x:.0f}°")


def _summary(entry: Entry) -> str:
    hits, ranks, angles = (probed([entry], key) for key in ("is_true", "rank", "angle"))
    parts = [f"true at {hits.sum():.0f} of {len(hits)} probes"]
    parts += [f"median rank {np.median(ranks):,.0f}"] if len(ranks) else []
    parts += [f"mean angle {angles.mean():.0f}°{without_angle([entry])}"] if len(angles) else []
    which = "with" if entry.method == "deeptoppush" else "without"
    return f"{which} the delayed sample, {', '.join(parts)}"
