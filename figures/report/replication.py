"""A user's own runs beside the published ones, within a tolerance from the published seeds."""

import math
from dataclasses import replace
from itertools import product

from figures.render import notes
from figures.render.table import Section
from figures.render.wording import ABSENT, counted, percent, setting_value
from figures.results import Entry, Results, Row, class_sizes, grouped
from figures.stats.intervals import Estimate
from figures.stats.summary import PAPER_METRICS, spread, summarise

LEVEL = 0.99  # not 0.95, since a report holds many such rows
_HEADER = ("Dataset", "Method", "Metric", "Yours", "Published", "Tolerance", "Outcome")
_NOTE = (
    "In percent. The tolerance is where the mean of your number of seeds should fall "
    f"{LEVEL:.0%} of the time, given the spread of the published seeds."
)


def section(results: Results) -> Section:
    runs = results.on_one_task.of("run")
    local = [e for e in runs if e.record and not (e.published or results.smoke)]
    tasks = grouped(local, "dataset", "task")
    published = [e for e in results.reference if e.record and (e.dataset, e.task) in tasks]
    sides = [replace(results, entries=entries) for entries in (local, published)]
    yours, ours = (summarise(side, side.runs).to_dict("records") for side in sides)
    rows = [
        [results.dataset_label(mine["dataset"]), mine["name"], name, *_compared(mine, theirs, key)]
        for mine, theirs in product(yours, ours)
        if (mine["dataset"], mine["method"]) == (theirs["dataset"], theirs["method"])
        for key, name in PAPER_METRICS.items()
        if not math.isnan(theirs[f"{key}_mean"])
    ]
    return Section(
        "Your run beside the published one", _HEADER, rows, [_NOTE, *notes.one_task(results)]
    )


def _compared(mine: Row, theirs: Row, key: str) -> list[str]:
    shown = [f"{spread(row, key)} ({counted(row['seeds'], 'seed')})" for row in (mine, theirs)]
    if changed := _changes(mine["entries"][0], theirs["entries"][0]):
        return [*shown, ABSENT, f"not comparable: {changed}"]
    if mine["failed"] and not theirs["failed"]:
        return [*shown, ABSENT, f"{mine['failed']} of yours failed"]
    if theirs["seeds"] < 2:
        return [*shown, ABSENT, "one published seed gives no tolerance"]
    std = max(theirs[f"{key}_std"], 1 / class_sizes(theirs["entries"])[0])
    error = std * math.sqrt(1 / theirs["seeds"] + 1 / mine["seeds"])
    prediction = Estimate(theirs[f"{key}_mean"], error, theirs["seeds"] - 1, limits=(0, 1))
    low, high = prediction.interval(LEVEL)
    outcome = "within" if low <= mine[f"{key}_mean"] <= high else "outside"
    return [*shown, f"{percent(low)} to {percent(high)}", outcome]


def _changes(mine: Entry, theirs: Entry) -> str:
    if mine.facts["data_hash"] != theirs.facts["data_hash"]:
        return "other data"
    ours, published = mine.facts["settings"], theirs.facts["settings"]
    if ours.get("network_code") != published.get("network_code"):
        return "another network"
    # A setting that only one side has came or went with a release, at its default.
    return ", ".join(
        f"{key} {setting_value(value)} (published: {setting_value(published[key])})"
        for key, value in ours.items()
        if key != "seed" and published.get(key, value) != value
    )
