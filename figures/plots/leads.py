"""DeepTopPush's lead over each other method, with its interval, beside the paper's."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from figures import paper
from figures.claims import claims_of_accuracy
from figures.claims.verdicts import ENOUGH_SEEDS, LEVEL, Finding, judge
from figures.render import notes, style
from figures.render.canvas import drawing, label
from figures.render.csv_file import Row
from figures.render.wording import counted
from figures.results import Results
from figures.stats import scores
from figures.stats.intervals import Interval

_OURS: style.Look = {"color": style.BLUE, "marker": "o", "lw": 2}
_THEIRS: style.Look = {"color": style.GREY, "marker": "D", "mfc": "white", "ms": 4, "lw": 1}


def make(results: Results, stem: Path) -> None:
    found = [
        finding
        for finding in judge(results, [*claims_of_accuracy.claims(results)])
        if finding.claim.topic == "Accuracy" and finding.claim.about[0] == "deeptoppush"
    ]
    measured = [finding for finding in found if finding.claim.ours is not None]
    judged = [finding for finding in measured if finding.verdict != "no verdict"]
    datasets = list(dict.fromkeys(finding.claim.dataset for finding in judged or measured))
    entries = [entry for entry in results.of("run") if entry.dataset in datasets or not datasets]
    with drawing(results, stem, entries, height=0.3 + 1.9 * len(datasets)) as canvas:
        if not datasets:
            canvas.notes.append("It needs runs of DeepTopPush and another of the paper's methods.")
            return
        rows, columns = canvas.side_by_side(2, shrink=1)
        grid = canvas.figure.subplots(rows * len(datasets), columns, sharey="row", squeeze=False)
        canvas.notes.append(
            "A bar is a 95% interval over the seeds, with no correction for the number of tests. "
            f"Our bar is drawn where there are at least {ENOUGH_SEEDS} seeds. The paper's is "
            "worked out from its deviations, where it gives them."
        )
        for dataset, row in zip(datasets, grid.reshape(-1, 2), strict=True):
            name = results.dataset_label(dataset)
            for axes, level in zip(row, scores.PAPER_LEVELS, strict=True):
                own = [f for f in found if (f.claim.dataset, f.claim.about[2]) == (dataset, level)]
                canvas.rows += _draw(results, axes, own)
                axes.set_title(label(f"{name}, {scores.level_phrase(level)}", canvas.letters(0.55)))
            canvas.notes += notes.full_protocol(results, dataset, results.of("run", dataset))
        for axes in grid[-1]:
            axes.set_xlabel("DeepTopPush's lead (points)")
        shown = {"Ours": _OURS, "The paper's": _THEIRS} if judged else {"Ours": _OURS}
        canvas.legend = [Line2D([], [], **look) for look in shown.values()], [*shown]
        canvas.notes[:] = dict.fromkeys(canvas.notes)


def _draw(results: Results, axes: Axes, found: Sequence[Finding]) -> list[Row]:
    rows: list[Row] = []
    names = []
    for place, finding in enumerate(found):
        claim, rival = finding.claim, str(finding.claim.about[1])
        ours = finding.interval if claim.seeds >= ENOUGH_SEEDS else None
        reported = claim.their_estimate if finding.theirs is not None else None
        theirs = reported.interval(LEVEL) if reported else None
        _mark(axes, place - 0.17, claim.ours, ours, _OURS)
        _mark(axes, place + 0.17, finding.theirs, theirs, _THEIRS)
        seeds = "not run" if claim.ours is None else counted(claim.seeds, "seed")
        name = label(f"over {paper.method_label(results, rival)}", 20)
        names.append(f"{name}\n({seeds})")
        rows.append(
            {"dataset": claim.dataset, "rival": rival, "level": claim.about[2], "ours": claim.ours}
            | dict(zip(("low", "high"), ours or (None, None), strict=True))
            | {"paper": finding.theirs}
            | dict(zip(("paper_low", "paper_high"), theirs or (None, None), strict=True))
        )
    axes.axvline(0, color="black", lw=0.8)
    axes.set_yticks(range(len(found)), names)
    axes.set_ylim(len(found) - 0.45, -0.55)
    axes.tick_params(left=False)
    axes.grid(axis="y", visible=False)
    axes.spines["left"].set_visible(False)
    return rows


def _mark(axes: Axes, y: float, lead: float | None, bar: Interval | None, look: style.Look) -> None:
    if bar:
        axes.plot([100 * end for end in bar], [y, y], color=look["color"], lw=look["lw"])
    if lead is not None:
        axes.plot(100 * lead, y, **look)
