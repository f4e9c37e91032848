"""How much the swept settings matter, with a line for each method and value of the others."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dtp.records.runs import PARTIAL_AUC
from figures.render import notes, style, wording
from figures.render.canvas import Canvas, label, plain_ticks, plot
from figures.results import Entry, Results, Row
from figures.stats.summary import PAPER_METRICS
from figures.tables import sweep

_PANELS = PAPER_METRICS | {PARTIAL_AUC: "Partial AUC"}


@plot("sweep", height=2.7, by_method=False)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    table = sweep.cells(results)
    table = table[table.dataset.isin([entry.dataset for entry in entries])]
    panels = [key for key in _PANELS if table[f"{key}_mean"].notna().any()]
    if not panels:
        return
    canvas.rows += sweep.csv_rows(results, table)
    (first, *others), ignored = entries[0].cell, sweep.ignored(results, entries)
    lines: dict[tuple[str, str], dict[Any, Row]] = defaultdict(dict)
    for row in canvas.rows:
        taken = {key: row[key] for key in others if (row["method"], key) not in ignored}
        lines[row["method"], wording.settings(taken)][row[first]] = row
    grid = canvas.side_by_side(len(panels))
    for place, key in enumerate(panels, start=1):
        axes = canvas.figure.add_subplot(*grid, place, xlabel=label(first))
        axes.set_ylabel(f"{_PANELS[key]} (%)")
        places = _lay_out(axes, list(dict.fromkeys(row[first] for row in canvas.rows)))
        for number, ((method, rest), own) in enumerate(lines.items()):
            look = style.marked_look(number) if others else style.marked_line(results, method)
            name = label(wording.listed([results.method_label(method), rest]), 40)
            points = [(places[at], r[f"{key}_mean"], r[f"{key}_std"]) for at, r in own.items()]
            x, mean, std = np.array(sorted(points)).T
            axes.plot(x, 100 * mean, label=name, **look)
            axes.vlines(x, 100 * (mean - std), 100 * (mean + std), look["color"], lw=0.8)
    title = label(results.dataset_label(entries[0].dataset), canvas.letters(0.7))
    canvas.figure.axes[0].set_title(title)
    canvas.legend_of(canvas.figure.axes[0])
    canvas.notes.append("Means over the seeds, on the test set; a bar is ± one deviation.")
    canvas.notes += [*notes.over_tasks(results, entries), sweep.WARNING, *ignored.values()]
    for row in table[table.failed > 0].to_dict("records"):
        canvas.notes.append(f"Seeds of {row['name']} at {row['cell']}: {row['tally']}.")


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
