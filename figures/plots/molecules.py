"""The paper's Figure 3. High scores should go to high activities."""

import numpy as np
import pandas as pd

from figures.render import style
from figures.render.canvas import Canvas, label, plot
from figures.results import Entry, Results, grouped

_CHOSEN = 10  # the few molecules that someone would go on to test
_RING: style.Look = {"ls": "", "marker": "o", "ms": 9, "mfc": "none", "mec": "black", "mew": 0.8}


@plot("run", height=3.5, every_dataset=True)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    usable = [entry for entry in entries if entry.ranks and "activity" in entry.arrays]
    shown = [runs[0] for runs in grouped(usable, "dataset").values()]  # not the best-looking seed
    if not shown and any(entry.ranks for entry in entries):
        canvas.notes.append("These records hold no activities; published ones never do.")
    for place, entry in enumerate(shown, start=1):
        scores, labels, activity = (entry.arrays[k] for k in ("scores", "labels", "activity"))
        dataset = results.dataset_label(entry.dataset)
        axes = canvas.figure.add_subplot(1, len(shown), place)
        axes.set_title(label(f"{dataset}, seed {entry.seed}"))
        axes.set(xlabel="Score", ylabel="Activity")
        for active, name, alpha in (0, "Inactive", 0.45), (1, "Active", 0.9):
            look: style.Look = style.CLASSES[active] | {"label": name, "alpha": alpha}
            axes.plot(scores[labels == active], activity[labels == active], **look)
        top = np.argsort(scores, kind="stable")[-_CHOSEN:]
        axes.plot(scores[top], activity[top], label=f"The {len(top)} highest scores", **_RING)
        canvas.notes.append(
            f"{dataset}: the {len(top)} highest scores have a mean activity of "
            f"{activity[top].mean():.2f}, and all {len(scores):,} test molecules of "
            f"{activity.mean():.2f}."
        )
        run = {"dataset": entry.dataset, "seed": entry.seed}
        points = pd.DataFrame(run | {"score": scores, "activity": activity, "label": labels})
        canvas.rows += points.to_dict("records")
    if shown:
        canvas.legend_of(canvas.figure.axes[-1], beside=True, handlelength=1.5)
