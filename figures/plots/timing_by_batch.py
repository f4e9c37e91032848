"""The paper says that AP-Perf falls further behind as the batch grows."""

from statistics import median

from figures.render import notes, style
from figures.render.canvas import Canvas, label, plain_ticks, plot
from figures.render.wording import hardware, listed
from figures.results import Entry, Results
from figures.stats.timings import VARIANTS, rounds


@plot("batch_timing", height=2.8)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    if not (shown := [entry for entry in entries if entry.record]):
        return
    sizes = sorted({m["batch_size"] for entry in shown for m in entry.facts["measurements"]})
    panels = canvas.figure.subplots(*canvas.side_by_side(2), sharex=True, sharey=True)
    for axes, (variant, title) in zip(panels, VARIANTS.items(), strict=True):
        for entry in shown:
            steps = {n: median(timed) for n in sizes if (timed := rounds(entry, variant, n))}
            name = label(notes.method_name(results, [entry]))
            look = style.marked_line(results, entry.method)
            axes.plot([*steps], [1000 * step for step in steps.values()], label=name, **look)
            about = {"dataset": entry.dataset, "method": entry.method, "variant": variant}
            for size, seconds in steps.items():
                point = {"batch_size": size, "seconds_per_step": seconds}
                canvas.rows.append(about | point | {"hardware": hardware(entry.facts)})
        axes.set(title=title, xscale="log", yscale="log")
        axes.set(xlabel="Minibatch size", ylabel="Milliseconds per step")
        axes.label_outer()
    plain_ticks(panels[0].xaxis, sizes)
    plain_ticks(panels[0].yaxis)
    canvas.legend_of(panels[0])
    machines = listed((hardware(entry.facts) for entry in shown), " and on ")
    canvas.notes.append(
        f"{results.dataset_label(shown[0].dataset)}, on {machines}: medians of several rounds. "
        "The plain step is as in the paper, with the ap-perf package's solver."
    )
