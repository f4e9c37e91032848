"""A sweep against its first setting, with a line for each method and value of the others."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from figures.render import notes, style, wording
from figures.render.canvas import drawing, label, legend_below, plain_ticks
from figures.results import Results
from figures.stats import scores
from figures.tables import sweep

_PANELS = sweep.METRICS | {scores.PARTIAL_AUC_COLUMN: "Partial AUC"}


def make(results: Results, stem: Path) -> None:
    entries = results.of_first_dataset("sweep")
    groups = sweep.cells(results, entries)
    rows = [sweep.csv_row(results, seeds) for seeds in groups]
    panels = [key for key in _PANELS if any(row[f"{key}_mean"] is not None for row in rows)]
    with drawing(results, stem, entries, height=2.7) as canvas:
        if not panels:
            return
        first, *others = entries[0].cell
        values = list(dict.fromkeys(row[first] for row in rows))
        lines: dict[tuple[str, str], dict[Any, Any]] = defaultdict(dict)
        ignored = sweep.ignored(groups)
        for row in rows:
            taken = {key: row[key] for key in others if (row["method"], key) not in ignored}
            lines[row["method"], wording.settings(taken)][row[first]] = row
        grid = canvas.side_by_side(len(panels))
        for place, key in enumerate(panels, start=1):
            axes = canvas.figure.add_subplot(*grid, place, xlabel=label(first))
            axes.set_ylabel(f"{_PANELS[key]} (%)")
            places = _lay_out(axes, values)
            for number, ((method, rest), own) in enumerate(lines.items()):
                look = style.marked_look(number) if others else style.marked_line(results, method)
                name = label(", ".join(filter(None, [results.method_label(method), rest])), 40)
                points = sorted(
                    (places[at], row[f"{key}_mean"], row[f"{key}_std"]) for at, row in own.items()
                )
                x, mean, std = np.array(points, dtype=float).T
                axes.plot(x, 100 * mean, label=name, **look)
                axes.vlines(x, 100 * (mean - std), 100 * (mean + std), look["color"], lw=0.8)
        title = label(results.dataset_label(entries[0].dataset), canvas.letters(0.7))
        canvas.figure.axes[0].set_title(title)
        legend_below(canvas, canvas.figure.axes[0])
        canvas.rows += rows
        canvas.notes.append(
            f"Means over the seeds, on the test set; a bar is ± one deviation. {sweep.WARNING}"
        )
        canvas.notes += sweep.without_effect(results, groups)
        canvas.notes += [
            f"Seeds of {results.method_label(seeds.method)} at "
            f"{wording.settings(seeds.entries[0].cell)}: {seeds.tally()}."
            for seeds in groups
            if seeds.broken
        ]
        canvas.notes += notes.protocol(results, entries[0].dataset, entries)


def _lay_out(axes: Axes, values: list[Any]) -> dict[Any, float]:
    """Where each value lies: numbers at their size, and words and switches in their order."""
    if any(isinstance(value, str | bool) for value in values):
        axes.set_xticks(range(len(values)), [label(wording.setting_value(v), 12) for v in values])
        axes.margins(x=0.2)
        return {value: place for place, value in enumerate(values)}
    if 0 < 4 * min(values) <= max(values):
        axes.set_xscale("log")
    plain_ticks(axes.xaxis, sorted(values)[:: 1 + len(values) // 5])
    return {value: value for value in values}
