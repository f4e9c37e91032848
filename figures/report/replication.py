"""A user's own runs beside the published ones, within a tolerance from the published seeds."""

from statistics import mean

from figures.render import wording
from figures.render.section import Section
from figures.render.wording import ABSENT, percent
from figures.results import Entry, Results
from figures.stats import scores
from figures.stats.intervals import prediction_interval
from figures.stats.scores import Level, Seeds

LEVEL = 0.99  # not 0.95, since a report holds many such rows
_HEADER = ("Dataset", "Method", "Metric", "Yours", "Published", "Tolerance", "Outcome")


def section(results: Results) -> Section:
    note = (
        "In percent. The tolerance is where the mean of your number of seeds should fall "
        f"{LEVEL:.0%} of the time, given the spread of the published seeds."
    )
    words = ("Dataset", "Method", "Metric", "Outcome")
    return Section("Your run beside the published one", _HEADER, _rows(results), [note], words)


def _rows(results: Results) -> list[list[str]]:
    if results.smoke:
        return []
    local = [entry for entry in results.of("run") if entry.record and not entry.published]
    published = [entry for entry in results.reference if entry.kind == "run" and entry.record]
    found = []
    for dataset in results.datasets_in(local):
        for mine in scores.by_method(results, [e for e in local if e.dataset == dataset]):
            same = [e for e in published if (e.dataset, e.method) == (dataset, mine.method)]
            theirs = Seeds(mine.method, same)
            names = [results.dataset_label(dataset), results.method_label(mine.method)]
            found += [
                [*names, scores.level_name(level), *_compared(mine, theirs, level)]
                for level in scores.PAPER_LEVELS
                if theirs.tprs(level)
            ]
    return found


def _compared(mine: Seeds, theirs: Seeds, level: Level) -> list[str]:
    values, reference = mine.tprs(level), theirs.tprs(level)
    shown = [_summary(values), _summary(reference)]
    if changed := _changes(mine.entries[0], theirs.entries[0]):
        return [*shown, ABSENT, f"not comparable: {changed}"]
    if mine.broken:
        return [*shown, ABSENT, f"{len(mine.broken)} of yours diverged or collapsed"]
    if len(reference) < 2:
        return [*shown, ABSENT, "one published seed gives no tolerance"]
    one_positive = 1 / scores.class_sizes(theirs.healthy[0])[0]
    low, high = prediction_interval(reference, len(values), one_positive, LEVEL)
    outcome = "within" if low <= mean(values) <= high else "outside"
    return [*shown, f"{percent(max(low, 0))} to {percent(min(high, 1))}", outcome]


def _summary(values: list[float]) -> str:
    return f"{percent(*scores.mean_and_std(values))} ({wording.counted(len(values), 'seed')})"


def _changes(mine: Entry, theirs: Entry) -> str:
    if mine.facts["data_hash"] != theirs.facts["data_hash"]:
        return "other data"
    ours, published = mine.facts["settings"], theirs.facts["settings"]
    if ours.get("network_code") != published.get("network_code"):
        return "another network"
    # A setting that only one side has came or went with a release, at its default.
    return ", ".join(
        f"{key} {wording.setting_value(value)} (published: {wording.setting_value(published[key])})"
        for key, value in ours.items()
        if key != "seed" and published.get(key, value) != value
    )
