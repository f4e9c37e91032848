"""How many more of the positives DeepTopPush catches than each other method."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dtp.metrics import Vector
from dtp.records.runs import PAPER_LEVELS
from figures.claims import accuracy
from figures.claims.verdicts import ENOUGH_SEEDS, Claim, judge
from figures.render import style
from figures.render.canvas import Canvas, label, plot
from figures.render.wording import counted, level_phrase
from figures.results import Entry, Results, Row
from figures.stats.intervals import Interval

_OURS: style.Look = {"color": style.BLUE, "marker": "o", "lw": 2}
_THEIRS: style.Look = {"color": style.GREY, "marker": "D", "mfc": "white", "ms": 4, "lw": 1}


@plot("run", every_dataset=True, one_task=True)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    claims = judge(results, [c for c in accuracy.claims(results) if c.topic == "Accuracy"])
    claims = [claim for claim in claims if claim.about[0] == "deeptoppush"]
    measured = [claim for claim in claims if claim.ours is not None]
    judged = [claim for claim in measured if claim.verdict != "no verdict"]
    datasets = list(dict.fromkeys(claim.dataset for claim in judged or measured))
    if not datasets:
        canvas.notes.append("It needs runs of DeepTopPush and another of the paper's methods.")
        return
    canvas.entries = [entry for entry in entries if entry.dataset in datasets]
    canvas.figure.set_figheight(0.3 + 1.9 * len(datasets))
    rows, columns = canvas.side_by_side(2, shrink=1)
    grid = canvas.figure.subplots(rows * len(datasets), columns, sharey="row", squeeze=False)
    for axes, (dataset, level) in zip(grid.flat, product(datasets, PAPER_LEVELS), strict=True):
        own = [claim for claim in claims if (claim.dataset, claim.about[2]) == (dataset, level)]
        canvas.rows += [_draw(axes, claim, place) for place, claim in enumerate(own)]
        style.category_axis(axes, [_name(results, claim) for claim in own])
        axes.axvline(0, color="black", lw=0.8)
        axes.grid(axis="y", visible=False)
        title = f"{results.dataset_label(dataset)}, {level_phrase(level)}"
        axes.set_title(label(title, canvas.letters(0.55)))
    for axes in grid[-1]:
        axes.set_xlabel("DeepTopPush's lead (points)")
    shown = {"Ours": _OURS, "The paper's": _THEIRS} if judged else {"Ours": _OURS}
    canvas.legend = [Line2D([], [], **look) for look in shown.values()], [*shown]
    canvas.notes.append(
        "A bar is a 95% interval over the seeds, with no correction for the number of tests. "
        f"Our bar is drawn where there are at least {ENOUGH_SEEDS} seeds. The paper's is "
        "worked out from its deviations, where it gives them."
    )


def _name(results: Results, claim: Claim) -> str:
    seeds = "not run" if claim.ours is None else counted(claim.seeds, "seed")
    return f"{label(f'over {results.method_label(claim.about[1])}', 20)}\n({seeds})"


def _draw(axes: Axes, claim: Claim, place: int) -> Row:
    ours = claim.interval if claim.seeds >= ENOUGH_SEEDS else None
    theirs = claim.their_estimate.interval() if claim.their_estimate else None
    row = {"dataset": claim.dataset, "rival": claim.about[1], "level": claim.about[2]}
    row["ours"], row["low"], row["high"] = _mark(axes, place - 0.17, claim.ours, ours, _OURS)
    marked = _mark(axes, place + 0.17, claim.theirs, theirs, _THEIRS)
    row["paper"], row["paper_low"], row["paper_high"] = marked
    return row


def _mark(
    axes: Axes, y: float, lead: float | None, bar: Interval | None, look: style.Look
) -> Vector:
    values = np.array([lead, *(bar or (None, None))], dtype=float)  # NaN is not drawn
    axes.plot(100 * values[1:], [y, y], color=look["color"], lw=look["lw"])
    axes.plot(100 * values[0], y, **look)
    return values
