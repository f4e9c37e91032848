"""The paper's Figure 1. A minibatch underestimates a high quantile."""

from statistics import NormalDist

import numpy as np

from dtp.metrics import Vector
from figures.render import style
from figures.render.canvas import Canvas, plain_ticks, plot
from figures.results import Entry, Results

BATCH_SIZES = (10, 14, 20, 30, 40, 50, 70, 100, 140, 200, 300, 400, 500, 700, 1000)
QUANTILE = 0.99
ACCURACY = 0.01  # of the mean, at five standard errors


def sampled_thresholds(batch_size: int) -> Vector:
    """The interpolated quantiles of as many standard normal batches as the accuracy needs."""
    rng, found = np.random.default_rng(batch_size), np.empty(0)
    while not len(found) or 5 * found.std() / np.sqrt(len(found)) > ACCURACY:
        batches = rng.standard_normal((500_000 // batch_size, batch_size))
        found = np.append(found, np.quantile(batches, QUANTILE, axis=1))
    return found


@plot(height=2.8)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    true = NormalDist().inv_cdf(QUANTILE)
    samples = [sampled_thresholds(size) for size in BATCH_SIZES]
    mean, std = np.array([s.mean() for s in samples]), np.array([s.std(ddof=1) for s in samples])
    axes = canvas.figure.add_subplot()
    axes.axhline(true, color="black", ls="--", lw=1.2, label=f"True threshold ({true:.3f})")
    axes.plot(BATCH_SIZES, mean, color=style.BLUE, label="Sampled threshold: mean")
    band = axes.fill_between(BATCH_SIZES, mean - std, mean + std, color=style.BLUE, alpha=0.18)
    band.set(linewidth=0, label="± one standard deviation")
    axes.set(xscale="log", xlim=(10, 1000), xlabel="Minibatch size", ylabel="Threshold")
    plain_ticks(axes.xaxis, (10, 30, 100, 300, 1000))
    axes.legend(loc="lower right")
    canvas.notes.append(
        "The threshold separates the top 1% of standard normal scores. In a minibatch it is "
        f"the linearly interpolated quantile, simulated until its mean is good to {ACCURACY}."
    )
    canvas.rows += [
        {"batch_size": size, "mean": centre, "std": spread, "true": true, "batches": len(drawn)}
        for size, centre, spread, drawn in zip(BATCH_SIZES, mean, std, samples, strict=True)
    ]
