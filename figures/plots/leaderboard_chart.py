"""The leaderboard as a picture: each method's partial AUC on each dataset, seed by seed."""

import math
from pathlib import Path
from statistics import mean

from matplotlib.axes import Axes

from figures.render import notes, style
from figures.render.canvas import drawing, label
from figures.render.wording import in_words
from figures.results import Results
from figures.stats.scores import PARTIAL_AUC_COLUMN
from figures.stats.standings import Standing, standings
from figures.tables import leaderboard


def make(results: Results, stem: Path) -> None:
    found = standings(results)
    datasets = results.datasets_in([entry for standing in found for entry in standing.runs])
    with drawing(results, stem, results.of("run")) as canvas:
        canvas.notes += leaderboard.left_out(results, found)
        if not found:
            return
        columns = 1 if canvas.is_narrow else 2 if len(datasets) == 4 else min(3, len(datasets))
        rows = math.ceil(len(datasets) / columns)
        canvas.figure.set_figheight(0.2 + rows * (0.6 + 0.21 * len(found)))
        names = [label(notes.method_name(results, s.method, s.runs), 22) for s in found]
        for place, dataset in enumerate(datasets):
            axes = canvas.figure.add_subplot(rows, columns, place + 1)
            _draw(results, axes, dataset, found)
            axes.set_yticks(range(len(found)), [""] * len(found) if place % columns else names)
            axes.set_title(label(results.dataset_label(dataset), canvas.letters(0.6 / columns)))
            if place + columns >= len(datasets):
                axes.set_xlabel("Partial AUC (%)")
        canvas.rows += [row for standing in found for row in leaderboard.csv_rows(standing)]
        canvas.notes.append(
            "The partial AUC is the mean share of positives caught, over the false positive rates "
            "up to 1%. A marker and its bar are the mean and its 95% interval over the seeds, and "
            "a tick is one run, even a failed one. The dotted line is BaseLine's mean. Each panel "
            "has its own scale, and the methods are in the order of their mean rank. "
            + leaderboard.tuning(results)
        )
        canvas.notes += _departures(results, datasets)


def _departures(results: Results, datasets: list[str]) -> list[str]:
    """One sentence, which names each departure from the paper's protocol once."""
    names: dict[str, list[str]] = {}
    for dataset in datasets:
        for said in notes.shared_differences(results.of("run", dataset)):
            names.setdefault(said, []).append(results.dataset_label(dataset))
    return notes.differing([f"{said} on {in_words(labels)}" for said, labels in names.items()])


def _draw(results: Results, axes: Axes, dataset: str, found: list[Standing]) -> None:
    for place, standing in enumerate(found):
        if cell := standing.cells.get(dataset):
            look, merits = style.marked_line(results, standing.method), cell.merits
            ticks: style.Look = {"color": look["color"], "alpha": 0.5, "ms": 8, "mew": 0.8}
            axes.plot([100 * merit for merit in merits], [place] * len(merits), "|", **ticks)
            if interval := cell.interval(PARTIAL_AUC_COLUMN):
                axes.plot([100 * end for end in interval], [place] * 2, color=look["color"])
            axes.plot(100 * mean(merits), place, **look)
            if standing.method == "baseline":
                axes.axvline(100 * mean(merits), color=style.GREY, ls=":", lw=1, zorder=1)
    axes.set_ylim(len(found) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
