"""The paper's Figure 4. The left end is the top, which allows one false alarm."""

import numpy as np
import pandas as pd
from matplotlib.ticker import NullFormatter

from dtp.metrics import Vector
from dtp.records.runs import false_positives
from figures import paper
from figures.render import notes, style
from figures.render.canvas import Canvas, label, plot
from figures.render.wording import rate
from figures.results import DIVERGED_COUNTS_AS, Entry, Results, class_sizes, grouped
from figures.tables.tpr_at_fpr import levels

_POINTS = 200  # spaced evenly along the axis; near the top that is every false positive


@plot("run", height=3.6)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    methods = grouped([entry for entry in entries if entry.record], "method")
    _, negatives = class_sizes(entries)
    if negatives < 2:
        if negatives:
            canvas.notes.append("A test set with one negative has no ROC curve.")
        return
    axes, dataset = canvas.figure.add_subplot(), entries[0].dataset
    canvas.notes.append(
        f"{notes.means_and_bands(results, methods)} "
        "A hollow marker is the FPR that its method optimises. "
        f"The axis starts at one false positive among {negatives:,} negatives."
    )
    differs = notes.not_comparable(results, dataset, entries)
    if is_4a := dataset == paper.FIGURE_4A_DATASET and not differs:
        canvas.notes.append("A small filled marker is the authors' value in their Figure 4A.")
    for runs in methods.values():
        _draw(results, canvas, runs, [*paper.FIGURE_4A_RATES, 0.01] if is_4a else [])
    axes.set(xscale="log", xlim=(1 / negatives, 1), ylim=(0, 101))
    axes.set(xlabel="False positive rate", ylabel="True positive rate (%)")
    axes.xaxis.set_major_formatter(lambda fpr, _: rate(fpr))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_title(label(results.dataset_label(dataset), canvas.letters(0.68)))
    canvas.legend_of(axes, beside=True)


def _draw(results: Results, canvas: Canvas, runs: list[Entry], marked: list[float]) -> None:
    _, negatives = class_sizes(canvas.entries)
    axes, method, known = canvas.figure.axes[0], runs[0].method, results.methods.get(runs[0].method)
    target = runs[0].facts["settings"].get("tau") or (known and known.target)
    aimed = false_positives(negatives, target) if target else None
    tabled = [false_positives(negatives, at) for at in (*levels(results, results.entries), *marked)]
    spaced = np.geomspace(1, negatives, _POINTS).round().astype(int).tolist()
    counts = sorted({*spaced, *filter(None, [aimed, *tabled])})
    tprs = pd.DataFrame([_curve(run, counts, negatives) for run in runs])
    tprs = tprs.groupby(np.array([*map(results.repeat, runs)])).mean()
    fprs, mean, std = np.array(counts) / negatives, tprs.mean().to_numpy(), tprs.std().to_numpy()
    points = pd.DataFrame({"method": method, "false_positives": counts, "fpr": fprs})
    points = points.assign(tpr_mean=mean, tpr_std=std, seeds=len(grouped(runs, "seed")))
    points["is_target"] = points.false_positives == aimed

    name, look = label(notes.method_name(results, runs)), style.marked_line(results, method)
    if marked:
        theirs = {at: paper.reported(runs[0].dataset, at, method) for at in marked}
        values = {false_positives(negatives, at): own.mean for at, own in theirs.items() if own}
        points["paper_tpr"] = points.false_positives.map(values).astype(float)
        dots = axes.scatter(fprs, 100 * points.paper_tpr, 22, look["color"], marker=look["marker"])
        dots.set(edgecolor="white", linewidth=0.4, zorder=4)
    if aimed:
        look |= {"markevery": [2 * counts.index(aimed)], "markersize": 6.5, "clip_on": False}
    else:
        look["marker"] = "None"
        if target:
            canvas.notes.append(f"The target of {name} lies beyond what this test set can measure.")
    # Steps, never interpolated. Each point comes twice: where its step starts, and where it ends.
    axes.plot(fprs.repeat(2)[1:], 100 * mean.repeat(2)[:-1], label=name, zorder=3, **look)
    if len(results.tasks[runs[0].dataset]) == 1:
        low, high = 100 * (mean - std), 100 * (mean + std)
        axes.fill_between(fprs, low, high, step="post", color=look["color"], alpha=0.13, lw=0)
    canvas.rows += points.to_dict("records")


def _curve(run: Entry, counts: list[int], among: int) -> Vector:
    """The tpr at the FPRs `counts / among`, since tasks may differ in their number of negatives."""
    if not run.ranks:
        return np.full(len(counts), DIVERGED_COUNTS_AS)
    return run.ranks.curve()[[count * run.ranks.negatives // among for count in counts]]
