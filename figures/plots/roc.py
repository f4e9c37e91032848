"""The paper's Figure 4: ROC curves on a logarithmic FPR axis, as steps and never interpolated."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from figures import paper
from figures.render import notes, style, wording
from figures.render.canvas import Canvas, drawing, label, legend_beside
from figures.results import Results
from figures.stats import scores
from figures.stats.scores import Level, Seeds

_POINTS = 200  # spaced evenly along the axis; near the top that is every false positive


def make(results: Results, stem: Path) -> None:
    entries = results.of_first_dataset("run")
    groups = [seeds for seeds in scores.by_method(results, entries) if seeds.healthy]
    with drawing(results, stem, entries, height=3.6) as canvas:
        if not groups:
            return
        dataset, (_, negatives) = entries[0].dataset, scores.class_sizes(groups[0].healthy[0])
        if negatives < 2:
            canvas.notes.append("A test set with one negative has no ROC curve.")
            return
        axes = canvas.figure.add_subplot()
        canvas.notes.append(
            f"{notes.means_and_bands(results, groups)} "
            "A marker is the FPR that its method optimises. "
            f"The axis starts at one false positive among {negatives:,} negatives."
        )
        marked = dataset == paper.FIGURE_4A_DATASET
        marked &= not paper.why_not_comparable(results, dataset, entries)
        if marked:
            canvas.notes.append("A small filled marker is the authors' value in their Figure 4A.")
        for seeds in groups:
            theirs = _authors_values(seeds.method, negatives) if marked else {}
            _draw(results, canvas, axes, seeds, negatives, theirs)
        axes.set(xscale="log", xlim=(1 / negatives, 1), ylim=(0, 101))
        axes.set(xlabel="False positive rate", ylabel="True positive rate (%)")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda fpr, _: wording.rate(fpr)))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set_title(label(results.dataset_label(dataset), canvas.letters(0.68)))
        legend_beside(canvas, axes)
        canvas.notes += notes.full_protocol(results, dataset, entries)


def _authors_values(method: str, negatives: int) -> dict[int, float]:
    """Their tpr, by the number of false positives."""
    return {
        count: theirs.mean
        for rate in (*paper.FIGURE_4A_RATES, 0.01)
        if (theirs := paper.reported(paper.FIGURE_4A_DATASET, rate, method))
        and (count := scores.false_positives(negatives, rate))
    }


def _draw(
    results: Results,
    canvas: Canvas,
    axes: Axes,
    seeds: Seeds,
    negatives: int,
    theirs: dict[int, float],
) -> None:
    target = _target(results, seeds)
    aimed = None if target is None else scores.false_positives(negatives, target)
    tabled = [
        scores.false_positives(negatives, at) for at in scores.levels(results, results.entries)
    ]
    spaced = np.geomspace(1, negatives, _POINTS).round().astype(int).tolist()
    counts = sorted({*spaced, *theirs, *filter(None, [aimed, *tabled])})
    fprs, tprs = np.array(counts) / negatives, np.array(seeds.curves)[:, counts]
    mean, std = tprs.mean(0), tprs.std(0, ddof=1) if len(tprs) > 1 else None

    name = label(notes.method_name(results, seeds.method, seeds.entries))
    look = style.line(results, seeds.method)
    if aimed:
        look = style.marked_line(results, seeds.method)
        look |= {"markevery": [2 * counts.index(aimed)], "markersize": 6.5, "clip_on": False}
    elif target is not None:
        canvas.notes.append(f"The target of {name} lies beyond what this test set can measure.")
    # Each point comes twice: where its step starts, and where it ends.
    axes.plot(fprs.repeat(2)[1:], 100 * mean.repeat(2)[:-1], label=name, zorder=3, **look)
    if std is not None:
        low, high = 100 * (mean - std), 100 * (mean + std)
        axes.fill_between(fprs, low, high, step="post", color=look["color"], alpha=0.13, lw=0)
    if theirs:
        marker = style.marked_line(results, seeds.method)["marker"]
        points = np.array([(count / negatives, 100 * tpr) for count, tpr in theirs.items()])
        axes.scatter(*points.T, s=14, color=look["color"], marker=marker, zorder=4)
    canvas.rows += [
        {
            "method": seeds.method,
            "false_positives": count,
            "fpr": fprs[point],
            "tpr_mean": mean[point],
            "tpr_std": None if std is None else std[point],
            "seeds": len(tprs),
            "is_target": count == aimed,
            **({"paper_tpr": theirs.get(count)} if theirs else {}),
        }
        for point, count in enumerate(counts)
    ]


def _target(results: Results, seeds: Seeds) -> Level | None:
    known = results.methods.get(seeds.method)
    tau: float | None = seeds.healthy[0].facts["settings"].get("tau")
    return tau or (known.target if known else None)
