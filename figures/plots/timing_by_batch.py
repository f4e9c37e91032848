"""Each method's step against the batch size: the plain step, and as we run it."""

from pathlib import Path
from statistics import median

from figures.render import notes, style, wording
from figures.render.canvas import drawing, label, legend_below, plain_ticks
from figures.render.csv_file import Row
from figures.results import Entry, Results
from figures.tables.timing import VARIANTS


def make(results: Results, stem: Path) -> None:
    planned = results.of_first_dataset("batch_timing")
    shown = [e for m in results.methods_in(planned) for e in planned if e.method == m and e.record]
    with drawing(results, stem, planned, height=2.8) as canvas:
        if not shown:
            return
        panels = canvas.figure.subplots(*canvas.side_by_side(2), sharex=True, sharey=True)
        for axes, (variant, name) in zip(panels, VARIANTS.items(), strict=True):
            for entry in shown:
                rows = _rows(entry, variant)
                axes.plot(
                    [row["batch_size"] for row in rows],
                    [1000 * row["seconds_per_step"] for row in rows],
                    label=label(notes.method_name(results, entry.method, [entry])),
                    **style.marked_line(results, entry.method),
                )
                canvas.rows += rows
            axes.set(title=name, xscale="log", yscale="log", xlabel="Minibatch size")
        plain_ticks(panels[0].xaxis, sorted({row["batch_size"] for row in canvas.rows}))
        plain_ticks(panels[0].yaxis)
        for axes in panels:
            axes.set_ylabel("Milliseconds per step")
            axes.label_outer()
        legend_below(canvas, panels[0])
        machines = wording.listed((wording.hardware(entry.facts) for entry in shown), " and on ")
        canvas.notes.append(
            f"{results.dataset_label(shown[0].dataset)}, on {machines}: medians of several rounds. "
            "The plain step is as in the paper, with the ap-perf package's solver."
        )
        canvas.notes += notes.full_protocol(results, shown[0].dataset, planned)


def _rows(entry: Entry, variant: str) -> list[Row]:
    return [
        {
            "dataset": entry.dataset,
            "method": entry.method,
            "variant": variant,
            "batch_size": found["batch_size"],
            "seconds_per_step": median(found["seconds_per_step"]),
            "hardware": wording.hardware(entry.facts),
        }
        for found in sorted(entry.facts["measurements"], key=lambda found: found["batch_size"])
        if found["variant"] == variant and found["seconds_per_step"]
    ]
