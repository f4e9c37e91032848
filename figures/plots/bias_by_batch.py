"""The paper's other remedy: a larger batch more often holds the true threshold."""

import numpy as np

from figures.render import style
from figures.render.canvas import Canvas, label, plain_ticks, plot
from figures.results import Entry, Results

_PANELS = {
    "hit_rate": ("Chance of sampling the true threshold (%)", 100),
    "threshold_bias": ("True minus expected threshold", 1),
    "gradient_bias": ("Norm of the gradient's bias, over the true norm", 1),
    "angle": ("Angle of the expected to the true gradient (°)", 1),
}


@plot("bias", height=4, every_dataset=True)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    if not (measurements := entries and entries[0].facts.get("measurements")):
        return
    canvas.rows += sorted(measurements, key=lambda row: row["batch_size"])
    sizes = [row["batch_size"] for row in canvas.rows]
    panels = canvas.figure.subplots(2, 2, sharex=True, subplot_kw={"xscale": "log"})
    for axes, (key, (name, scale)) in zip(panels.flat, _PANELS.items(), strict=True):
        values = scale * np.array([row[key] for row in canvas.rows], dtype=float)
        axes.plot(sizes, values, color=style.GREY, marker="o", markerfacecolor="white")
        axes.set_title(label(name, canvas.letters(0.4, 8.5)), size=8.5)
        plain_ticks(axes.xaxis, sizes[:: 1 + len(sizes) // (3 if canvas.is_narrow else 7)])
        if key == "hit_rate":
            axes.set_yscale("log")
            plain_ticks(axes.yaxis)
        else:
            axes.update_datalim([(sizes[0], 0)])  # so that the margin is of the whole height
            axes.autoscale_view()
            axes.set_ylim(bottom=0)
    for axes in panels[1]:
        axes.set_xlabel("Minibatch size")
    canvas.notes.append(
        "Algorithm 1 with balanced minibatches, at the fixed weights of a network trained on "
        f"{results.dataset_label(entries[0].dataset)}. The expectations are exact, not simulated."
    )
