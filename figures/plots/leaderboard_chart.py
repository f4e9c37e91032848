"""How far the methods' partial AUCs lie apart, against how far their seeds do."""

import math

import numpy as np
from matplotlib.axes import Axes

from dtp.records.runs import PARTIAL_AUC
from figures.render import notes, style
from figures.render.canvas import Canvas, label, plot
from figures.results import Entry, Results, Row, grouped
from figures.stats.standings import AREA, standings
from figures.tables.leaderboard import CHART_COLUMNS, left_out, tuning


@plot("run", by_method=False, every_dataset=True)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    board = standings(results)
    datasets, methods = board.sort_index().dataset.unique(), [*board.method.unique()]
    canvas.notes += left_out(results, board)
    if board.empty:
        return
    columns = 1 if canvas.is_narrow else 2 if len(datasets) == 4 else min(3, len(datasets))
    rows = math.ceil(len(datasets) / columns)
    canvas.figure.set_figheight(0.2 + rows * (0.6 + 0.21 * len(methods)))
    runs = grouped(entries, "method")
    names = [label(notes.method_name(results, runs[method]), 22) for method in methods]
    for place, dataset in enumerate(datasets):
        axes = canvas.figure.add_subplot(rows, columns, place + 1)
        for row in board[board.dataset == dataset].to_dict("records"):
            _draw(results, axes, row, methods.index(row["method"]))
        style.category_axis(axes, [""] * len(names) if place % columns else names)
        axes.locator_params(axis="x", nbins=4)
        axes.set_title(label(results.dataset_label(dataset), canvas.letters(0.6 / columns)))
        if place + columns >= len(datasets):
            axes.set_xlabel("Partial AUC (%)")
    canvas.rows += board[CHART_COLUMNS].to_dict("records")
    canvas.notes.append(
        "The partial AUC is the mean share of positives caught, over the false positive rates "
        "up to 1%. A marker and its bar are the mean and its 95% interval over the seeds, and "
        "a tick is one run, even a failed one. The dotted line is BaseLine's mean. Each panel "
        "has its own scale, and the methods are in the leaderboard's order. " + tuning(results)
    )
    canvas.notes += notes.over_tasks(results, entries)


def _draw(results: Results, axes: Axes, row: Row, place: int) -> None:
    look, areas = style.marked_line(results, row["method"]), row[f"{PARTIAL_AUC}_values"]
    if row["tasks"] == 1:  # tasks lie so far apart that the means would be lost among them
        tick: style.Look = {"color": look["color"], "alpha": 0.5, "ms": 8, "mew": 0.8}
        axes.plot(100 * np.array(areas), [place] * len(areas), "|", **tick)
    bar = [100 * row[f"{PARTIAL_AUC}_{end}"] for end in ("low", "high")]
    axes.plot(bar, [place, place], color=look["color"])
    axes.plot(100 * row[AREA], place, **look)
    if row["method"] == "baseline":
        axes.axvline(100 * row[AREA], color=style.GREY, ls=":", lw=1, zorder=1)
