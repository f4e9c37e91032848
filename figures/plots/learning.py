"""How each method gets to its last weights."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from figures.render import notes, style
from figures.render.canvas import Canvas, label, plot
from figures.results import DIVERGED_COUNTS_AS, Entry, Results, Row, grouped
from figures.stats.summary import PAPER_METRICS


@plot("run", height=2.6)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    methods = grouped([entry for entry in entries if entry.facts.get("history")], "method")
    if not methods:
        if any(entry.ranks for entry in entries):
            canvas.notes.append("None of these methods trains in epochs.")
        return
    runs = results.runs[results.runs.dataset == entries[0].dataset]
    measured = [key for key in PAPER_METRICS if runs[key].notna().any()]
    quantities = {key: f"{PAPER_METRICS[key]} (%)" for key in measured}
    if len(quantities) < 2:
        quantities["auc"] = "AUC (%)"
    quantities["loss"] = "Training loss"
    grid = canvas.side_by_side(len(quantities))
    for place, (key, name) in enumerate(quantities.items(), start=1):
        axes = canvas.figure.add_subplot(*grid, place, xlabel="Epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        for method in methods:
            own = [entry for entry in entries if entry.method == method and entry.record]
            canvas.rows += _draw(results, axes, own, key)
    canvas.figure.axes[0].set_title(label(results.dataset_label(entries[0].dataset)))
    canvas.legend_of(canvas.figure.axes[0])
    canvas.notes.append(
        f"{notes.means_and_bands(results, methods)} "
        "The rates are on the test set, and are only drawn: nothing is chosen by them. "
        "Each method has a loss of its own, so compare only the shapes of those curves."
    )


def _draw(results: Results, axes: Axes, runs: list[Entry], key: str) -> list[Row]:
    by_seed = [{p["epoch"]: p.get(key) for p in run.facts.get("history", [])} for run in runs]
    values = pd.DataFrame(by_seed, dtype=float).dropna(axis=1, how="all").sort_index(axis=1)
    if key != "loss":  # only a run that diverged ends before the others
        values = values.fillna(DIVERGED_COUNTS_AS)
    values = values.groupby(np.array([*map(results.repeat, runs)])).mean()
    points = pd.DataFrame({"epoch": values.columns, "mean": values.mean(), "std": values.std()})
    mean, std = (points[part] * (1 if key == "loss" else 100) for part in ("mean", "std"))
    look: style.Look = style.marked_line(results, runs[0].method) | {"lw": 1.3, "markersize": 4}
    name = label(notes.method_name(results, runs))
    axes.plot(points.epoch, mean, label=name, markevery=max(1, len(points) // 5), **look)
    if len(results.tasks[runs[0].dataset]) == 1:
        band = points.epoch, mean - std, mean + std
        axes.fill_between(*band, color=look["color"], alpha=0.13, lw=0)
    return [{"method": runs[0].method, "quantity": key, **row} for row in points.to_dict("records")]
