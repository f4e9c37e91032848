"""Beyond the paper: the test images that the runs most often score highest."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from dtp.records.pictures import PICTURES, highest_negatives, read_pictures
from figures.render import style
from figures.render.canvas import Canvas, label, plot
from figures.render.wording import counted
from figures.results import Entry, Results

#: Published records hold no pictures. Those that a licence allows lie here, by the data's hash.
SHIPPED = Path(__file__).parents[1] / "pictures"
PLACES = 2  # the top lies above the second-highest negative


@plot("run", height=2.4, by_method=False, one_task=True)
def make(results: Results, entries: list[Entry], canvas: Canvas) -> None:
    runs = [entry for entry in entries if entry.status == "ok" and entry.arrays]
    places = Counter(int(row) for run in runs for row in highest_negatives(run.arrays, PLACES))
    ranked, total = sorted(places, key=lambda row: (-places[row], row)), places.total()
    if not runs:
        if any(entry.ranks for entry in entries):
            canvas.notes.append(
                "These records hold only ranks, which do not tell the images apart."
            )
        return
    shown, pictures = ranked[: 5 if canvas.is_narrow else 10], _pictures(runs)
    canvas.rows += [{"row": r, "places": places[r], "share": places[r] / total} for r in ranked]
    shares = [places[row] / total for row in shown]
    room = 0.45 if pictures.keys() & set(shown) else 0.01
    above, axes = canvas.figure.subplots(2, height_ratios=(room, 1))
    above.set_axis_off()
    bars = axes.bar([*map(str, shown)], [100 * share for share in shares], color=style.BLUE)
    axes.bar_label(bars, fmt="%.0f")
    axes.set(xlabel="Row of the test set, from 0", ylabel="Places held (%)")
    axes.set_xlim(-0.5, len(shown) - 0.5)
    axes.margins(y=0.15)
    axes.grid(axis="x", visible=False)
    for place, row in enumerate(shown):
        if row in pictures:
            frame = above.inset_axes(((place + 0.04) / len(shown), 0, 0.92 / len(shown), 1))
            frame.imshow(pictures[row], "gray_r", vmin=0, vmax=255, interpolation="nearest")
            frame.set_axis_off()
    above.set_title(label(results.dataset_label(runs[0].dataset), canvas.letters(0.7)))
    canvas.notes.append(
        'The two highest negatives of a run decide its tpr "at the top". Over '
        f"{counted(len(runs), 'run')} of all methods, {counted(len(places), 'image')} ever "
        f"hold one of those two places, and the first {len(shares[:5])} here hold "
        f"{sum(shares[:5]):.0%} of them."
    )
    if not pictures.keys() >= set(shown):
        canvas.notes.append("Some pictures are in no record, or not ours to pass on.")


def shipped_file(dataset: str, data_hash: str) -> Path:
    return SHIPPED / f"{dataset}-{data_hash[:8]}.npz"


def _pictures(runs: Sequence[Entry]) -> dict[int, NDArray[Any]]:
    files = [entry.record / PICTURES for entry in runs if entry.record]
    files.append(shipped_file(runs[0].dataset, runs[0].facts["data_hash"]))
    return {row: p for file in files if file.exists() for row, p in read_pictures(file).items()}
