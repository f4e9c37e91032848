"""The paper's Figure 5: the sampled threshold and gradient against the true ones, in a real run."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MultipleLocator

from figures.render import style
from figures.render.canvas import drawing
from figures.results import Entry, Results
from figures.text import notes

_ALGORITHMS = {
    "patmat_np": "Algorithm 1: no delayed sample",
    "deeptoppush": "Algorithm 2: DeepTopPush",
}


def make(results: Results, stem: Path) -> None:
    planned = results.of_first_dataset("tracking")
    shown = [e for m in _ALGORITHMS for e in planned if e.method == m and e.facts.get("probes")]
    with drawing(results, stem, planned, height=4.2) as canvas:
        if not shown:
            return
        panels = canvas.figure.subplots(2, len(shown), sharex=True, sharey="row", squeeze=False)
        for (above, below), entry in zip(panels.T, shown, strict=True):
            _draw(results, above, below, entry)
            canvas.rows += [{"method": entry.method, **probe} for probe in entry.facts["probes"]]
        panels[0, 0].set_ylabel("Threshold")
        panels[1, 0].set_ylabel("Angle to the true gradient")
        dataset = shown[0].dataset
        canvas.notes.append(
            f"One training run of each algorithm on {results.dataset_label(dataset)}, probed "
            f"{len(shown[0].facts['probes'])} times. The true threshold (dashed) and gradient take "
            "a pass over the training set. A filled marker is a probe at which the sampled "
            "threshold is the true one."
        )
        canvas.notes += notes.full_protocol(results, dataset, planned)


def _draw(results: Results, above: Axes, below: Axes, entry: Entry) -> None:
    epoch, sampled, true, is_true, angle = (
        np.array([probe[key] for probe in entry.facts["probes"]], dtype=float)
        for key in ("epoch", "sampled_threshold", "true_threshold", "is_true", "angle")
    )
    look: style.Look = style.marked_line(results, entry.method) | {"lw": 0.8, "ms": 3, "mew": 0.7}
    filled: style.Look = look | {"linestyle": "", "markerfacecolor": look["color"]}
    hit = is_true > 0
    for axes, values in (above, sampled), (below, angle):
        axes.plot(epoch, values, **look)
        axes.plot(epoch[hit], values[hit], **filled)
    above.plot(epoch, true, color="black", ls="--", lw=1.1, zorder=4)
    above.set_title(f"{_ALGORITHMS[entry.method]}\ntrue at {hit.mean():.0%} of the probes", size=9)
    below.axhline(90, color="black", lw=0.8)
    if defined := angle[~np.isnan(angle)].tolist():
        below.set_title(f"mean angle {np.mean(defined):.0f}°", size=9)
    below.set_xlabel("Epoch")
    below.update_datalim([(epoch[0], 0)])
    below.yaxis.set_major_locator(MultipleLocator(45))
    below.yaxis.set_major_formatter("{x:.0f}°")
