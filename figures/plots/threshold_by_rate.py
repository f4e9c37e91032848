"""Where the sampled threshold really lies, against the learning rate.

A step pushes the delayed sample down, so the higher the rate, the sooner it is replaced.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from figures import paper
from figures.render import notes, style, wording
from figures.render.canvas import drawing, legend_below, plain_ticks
from figures.render.csv_file import Row
from figures.results import Entry, Results
from figures.stats.probes import ALGORITHMS, probed

_MARKED_RATES = {"paper": paper.LEARNING_RATE, "quick": 10 * paper.LEARNING_RATE}


def make(results: Results, stem: Path) -> None:
    planned = results.of_first_dataset("rate_tracking")
    runs = [entry for entry in planned if entry.facts.get("probes")]
    with drawing(results, stem, planned, height=3) as canvas:
        if not runs:
            return
        axes, negatives = canvas.figure.add_subplot(), runs[0].facts["negatives"]
        for method in ALGORITHMS:
            if own := [entry for entry in runs if entry.method == method]:
                canvas.rows += _draw(results, axes, own)
        axes.axhline(1 / negatives, color="black", ls="--", lw=1, label="The true threshold")
        legend_below(canvas, axes)
        for preset, rate in _MARKED_RATES.items():
            axes.axvline(rate, color=style.GREY, lw=0.8, zorder=1)
            axes.text(rate, 1.02, preset, ha="center", transform=axes.get_xaxis_transform())
        axes.set(xscale="log", yscale="log", ylim=(0.5 / negatives, 1))
        axes.set(xlabel="Learning rate", ylabel="FPR of the sampled threshold")
        plain_ticks(axes.xaxis, sorted({row["lr"] for row in canvas.rows}))
        axes.xaxis.set_major_formatter("{x:.0e}")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda fpr, _: wording.rate(fpr)))
        axes.yaxis.set_minor_locator(NullLocator())
        seeds = wording.counted(len({entry.seed for entry in runs}), "seed")
        canvas.notes.append(
            f"Trained networks on {results.dataset_label(runs[0].dataset)} ({seeds}) "
            "are trained further at each rate. The FPR is the share of the "
            f"{negatives:,} training negatives that score at least as high as a step's threshold. "
            "A tick is the median over one seed's probes, and the line joins the medians of those. "
            "The vertical lines are the rates of two presets."
        )
        canvas.notes += [notes.trained_start(results), *_lost_rates(runs)]
        canvas.notes += notes.full_protocol(results, runs[0].dataset, planned)


def _lost_rates(runs: Sequence[Entry]) -> list[str]:
    """A run that diverges has no probes from there on, so its point rests on the others."""
    said = []
    for rate in sorted({rate for entry in runs for rate in entry.facts["settings"]["rates"]}):
        if lost := sum(rate not in probed([entry], "lr") for entry in runs):
            said.append(
                f"At {rate:.0e}, {lost} of the {len(runs)} runs diverged before their first probe "
                "and are left out."
            )
    return said


def _draw(results: Results, axes: Axes, runs: Sequence[Entry]) -> list[Row]:
    rows: list[Row] = []
    for entry in runs:
        rates, ranks = probed([entry], "lr"), probed([entry], "rank")
        for rate in np.unique(rates).tolist():
            rank = float(np.median(ranks[rates == rate]))
            run = {"method": entry.method, "seed": entry.seed, "lr": rate}
            rows.append(run | {"median_rank": rank, "fpr": rank / entry.facts["negatives"]})
    look = style.marked_line(results, runs[0].method)
    rates, fprs = np.array([(row["lr"], row["fpr"]) for row in rows]).T
    axes.scatter(rates, fprs, marker="_", s=90, color=look["color"], alpha=0.6)
    medians = [np.median(fprs[rates == rate]) for rate in np.unique(rates)]
    axes.plot(np.unique(rates), medians, label=ALGORITHMS[runs[0].method], **look)
    return rows
