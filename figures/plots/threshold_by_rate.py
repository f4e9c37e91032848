"""Beyond the paper: the learning rate decides how near to the top a step's threshold lies."""

import pandas as pd

from figures import paper
from figures.render import notes, style
from figures.render.canvas import Canvas, plain_ticks, plot
from figures.render.wording import counted, rate
from figures.results import Entry, Results
from figures.stats.probes import ALGORITHMS

_MARKED_RATES = {"paper": paper.LEARNING_RATE, "quick": 10 * paper.LEARNING_RATE}


@plot("rate_tracking", height=3)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    runs = [entry for entry in entries if entry.facts.get("probes")]
    if not runs:
        return
    axes, negatives = canvas.figure.add_subplot(), runs[0].facts["negatives"]
    probes = [vars(entry) | probe for entry in runs for probe in entry.facts["probes"]]
    ranks = pd.DataFrame(probes).groupby(["method", "seed", "lr"])["rank"]
    points = ranks.median().reset_index(name="median_rank")
    points["fpr"] = points.median_rank / negatives
    for method, name in ALGORITHMS.items():
        if len(own := points[points.method == method]):
            look = style.marked_line(results, method)
            axes.scatter(own.lr, own.fpr, marker="_", s=90, color=look["color"], alpha=0.6)
            axes.plot(own.groupby("lr").fpr.median(), label=name, **look)
            canvas.rows += own.to_dict("records")
    axes.axhline(1 / negatives, color="black", ls="--", lw=1, label="The true threshold")
    canvas.legend_of(axes)
    for preset, lr in _MARKED_RATES.items():
        axes.axvline(lr, color=style.GREY, lw=0.8, zorder=1)
        axes.text(lr, 1.02, preset, ha="center", transform=axes.get_xaxis_transform())
    axes.set(xscale="log", yscale="log", ylim=(0.5 / negatives, 1))
    axes.set(xlabel="Learning rate", ylabel="FPR of the sampled threshold")
    plain_ticks(axes.xaxis, sorted({*points.lr}))
    axes.xaxis.set_major_formatter("{x:.0e}")
    axes.yaxis.set_major_formatter(lambda fpr, _: rate(fpr))
    axes.minorticks_off()
    canvas.notes.append(
        f"Trained networks on {results.dataset_label(runs[0].dataset)} "
        f"({counted(points.seed.nunique(), 'seed')}) are trained further at each rate. The FPR "
        f"is the share of the {negatives:,} training negatives that score at least as high as "
        "a step's threshold. A tick is the median over one seed's probes, and the line joins "
        "the medians of those. The vertical lines are the rates of two presets. "
        + notes.trained_start(results)
    )
    for lr in sorted({lr for entry in runs for lr in entry.facts["settings"]["rates"]}):
        if lost := len(runs) - (points.lr == lr).sum():
            said = f"At {lr:.0e}, {lost} of the {len(runs)} runs diverged"
            canvas.notes.append(f"{said} before their first probe and are left out.")
