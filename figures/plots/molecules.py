"""The paper's Figure 3: DeepTopPush's score against each test molecule's activity."""

from pathlib import Path

import numpy as np

from figures.render import notes, style
from figures.render.canvas import drawing, label, legend_beside
from figures.results import Results

_CHOSEN = 10  # the few molecules that someone would go on to test


def make(results: Results, stem: Path) -> None:
    planned = results.of("run")
    usable = [e for e in planned if e.record and e.status == "ok" and "activity" in e.arrays]
    # The first seed, not the one that looks best.
    shown = [
        min((entry for entry in usable if entry.dataset == dataset), key=lambda entry: entry.seed)
        for dataset in results.datasets_in(usable)
    ]
    with drawing(results, stem, planned, height=3.5) as canvas:
        if not shown and any(entry.record and entry.status == "ok" for entry in planned):
            canvas.notes.append("These records hold no activities; published ones never do.")
        for place, entry in enumerate(shown, start=1):
            scores, labels, activity = (entry.arrays[k] for k in ("scores", "labels", "activity"))
            axes = canvas.figure.add_subplot(1, len(shown), place)
            for active, name in (0, "Inactive"), (1, "Active"):
                look: style.Look = style.CLASSES[active] | {
                    "label": name,
                    "alpha": 0.9 if active else 0.45,
                }
                axes.plot(scores[labels == active], activity[labels == active], **look)
            top = np.argsort(scores, kind="stable")[-_CHOSEN:]
            ring: style.Look = {
                "ls": "",
                "marker": "o",
                "ms": 9,
                "mfc": "none",
                "mec": "black",
                "mew": 0.8,
            }
            axes.plot(scores[top], activity[top], label=f"The {len(top)} highest scores", **ring)
            dataset = results.dataset_label(entry.dataset)
            axes.set(
                xlabel="Score", ylabel="Activity", title=label(f"{dataset}, seed {entry.seed}")
            )
            canvas.notes.append(
                f"{dataset}: the {len(top)} highest scores have a mean activity of "
                f"{activity[top].mean():.2f}, and all {len(scores):,} test molecules of "
                f"{activity.mean():.2f}."
            )
            canvas.notes += notes.protocol(results, entry.dataset, [entry])
            run = {"dataset": entry.dataset, "seed": entry.seed}
            canvas.rows += [
                {**run, "score": float(score), "activity": float(level), "label": int(active)}
                for score, level, active in zip(scores, activity, labels, strict=True)
            ]
        if shown:
            legend_beside(canvas, canvas.figure.axes[-1], handlelength=1.5)
