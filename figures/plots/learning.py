"""Learning curves, from the history in each run's record."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from figures.render import notes, style
from figures.render.canvas import drawing, label, legend_below
from figures.render.csv_file import Row
from figures.results import Results
from figures.stats import scores
from figures.stats.scores import Seeds


def make(results: Results, stem: Path) -> None:
    entries = results.of_first_dataset("run")
    healthy = [seeds for seeds in scores.by_method(results, entries) if seeds.healthy]
    groups = [seeds for seeds in healthy if seeds.healthy[0].facts.get("history")]
    with drawing(results, stem, entries, height=2.6) as canvas:
        if not groups:
            canvas.notes += ["None of these methods trains in epochs."] * bool(healthy)
            return
        negatives = scores.class_sizes(groups[0].healthy[0])[1]
        measurable = [at for at in scores.PAPER_LEVELS if scores.false_positives(negatives, at)]
        quantities = {scores.level_column(at): f"{scores.level_name(at)} (%)" for at in measurable}
        if len(quantities) < 2:
            quantities["auc"] = "AUC (%)"
        quantities["loss"] = "Training loss"
        grid = canvas.side_by_side(len(quantities))
        for place, (key, name) in enumerate(quantities.items(), start=1):
            axes = canvas.figure.add_subplot(*grid, place, xlabel="Epoch", ylabel=name)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            for seeds in groups:
                canvas.rows += _draw(results, axes, seeds, key)
        canvas.figure.axes[0].set_title(label(results.dataset_label(entries[0].dataset)))
        legend_below(canvas, canvas.figure.axes[0])
        canvas.notes.append(
            f"{notes.means_and_bands(results, groups)} "
            "The rates are on the test set, and are only drawn: nothing is chosen by them. "
            "Each method has a loss of its own, so compare only the shapes of those curves."
        )
        canvas.notes += notes.full_protocol(results, entries[0].dataset, entries)


def _draw(results: Results, axes: Axes, seeds: Seeds, key: str) -> list[Row]:
    by_epoch = defaultdict(list)
    for entry in seeds.healthy:
        for point in entry.facts["history"]:
            if point.get(key) is not None:
                by_epoch[point["epoch"]].append(point[key])
    epochs = sorted(by_epoch)
    summaries = [scores.mean_and_std(by_epoch[epoch]) for epoch in epochs]
    scale = 1 if key == "loss" else 100
    mean, std = scale * np.array(summaries, dtype=float).reshape(-1, 2).T
    name = label(notes.method_name(results, seeds.method, seeds.entries))
    look: style.Look = style.marked_line(results, seeds.method) | {"lw": 1.3, "markersize": 4}
    axes.plot(epochs, mean, label=name, markevery=max(1, len(epochs) // 5), **look)
    axes.fill_between(epochs, mean - std, mean + std, color=look["color"], alpha=0.13, lw=0)
    return [
        {"method": seeds.method, "quantity": key, "epoch": epoch, "mean": centre, "std": spread}
        for epoch, (centre, spread) in zip(epochs, summaries, strict=True)
    ]
