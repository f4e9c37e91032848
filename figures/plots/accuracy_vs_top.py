"""The paper's Figure 2. A few high negatives ruin the top, but not accuracy."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dtp.metrics import Vector, tpr_at_top
from figures.render import style
from figures.render.canvas import Canvas, plot
from figures.results import Entry, Results

_PER_CLASS = 100
_LABELS = np.repeat([0, 1], _PER_CLASS)


@plot(height=2.5)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    rng = np.random.default_rng(1)

    def spread(*parts: tuple[int, float, float]) -> Vector:
        return np.concatenate([rng.uniform(low, high, count) for count, low, high in parts])

    classifiers = {
        # It separates the classes well, but a few negatives score very high.
        "Classifier 1": spread((95, 0, 1), (5, 1.4, 1.95), (5, 0.3, 1), (95, 1, 2)),
        # It loses half of the positives among the negatives, but no negative scores high.
        "Classifier 2": spread((100, 0, 1), (100, 0, 2)),
    }
    panels = canvas.figure.subplots(2, sharex=True)
    for axes, (name, scores) in zip(panels, classifiers.items(), strict=True):
        heights = rng.uniform(size=len(scores))
        measured = _measure(scores)
        _draw(axes, name, scores, heights, measured)
        points = {"classifier": name, "label": _LABELS, "score": scores, "height": heights}
        canvas.rows += pd.DataFrame(points | measured).to_dict("records")
    panels[1].set_xlabel("Score")
    canvas.legend_of(panels[0])
    canvas.notes.append(
        'Invented scores, at random heights. Accuracy is at its best threshold. "Top" is the '
        "share of positives above the second-highest negative. Both come from the points."
    )


def _measure(scores: Vector) -> dict[str, float]:
    accuracies = [float(((scores > cut) == _LABELS).mean()) for cut in scores]
    return {
        "accuracy": max(accuracies),
        "accuracy_threshold": float(scores[np.argmax(accuracies)]),
        "tpr_at_top": tpr_at_top(_LABELS, scores),
        "top_threshold": float(np.sort(scores[_LABELS == 0])[-2]),
    }


def _draw(axes: Axes, name: str, scores: Vector, heights: Vector, found: dict[str, float]) -> None:
    for label in 0, 1:
        axes.plot(scores[label == _LABELS], heights[label == _LABELS], **style.CLASSES[label])
    axes.axvline(found["top_threshold"], color=style.ORANGE, lw=2.2, label="Top threshold")
    axes.axvline(found["accuracy_threshold"], c="k", ls="--", lw=1.2, label="Accuracy threshold")
    text = f"{name}\nAccuracy {found['accuracy']:.1%}\nTop {found['tpr_at_top']:.0%}"
    axes.set_ylabel(text, rotation=0, ha="right", va="center", ma="left", linespacing=1.5)
    axes.set(yticks=[], ylim=(-0.1, 1.1), xlim=(-0.03, 2.03))
    axes.grid(False)
    axes.spines["left"].set_visible(False)
