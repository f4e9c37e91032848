"""A sweep: the test results over the seeds, for each combination of the settings' values."""

from pathlib import Path
from typing import Any

from figures.render import notes, wording
from figures.render.section import Section
from figures.render.table import Table
from figures.results import Entry, Results
from figures.stats import scores
from figures.stats.scores import Seeds

METRICS = {scores.level_column(at): scores.level_name(at) for at in scores.PAPER_LEVELS}
WARNING = (
    "To pick the best cell is to choose on the test set, so its result is too good to report as "
    "the method's."
)
_REMARK = (
    "Percent, on the test set: mean ± standard deviation over the seeds, without the runs that "
    f"diverged or collapsed. Partial AUC is the mean tpr over the FPRs up to 1%. {WARNING}"
)


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    rows, sections = [], []
    for dataset in results.datasets_in(results.of("sweep")):
        entries = results.of("sweep", dataset)
        groups = cells(results, entries)
        found = [csv_row(results, seeds) for seeds in groups]
        names = METRICS | scores.further_columns(results)
        keys = [key for key in names if any(row[f"{key}_mean"] is not None for row in found)]
        shown = [
            [
                results.method_label(seeds.method),
                wording.settings(seeds.entries[0].cell),
                seeds.tally(),
                *(wording.percent(row[f"{key}_mean"], row[f"{key}_std"]) for key in keys),
            ]
            for seeds, row in zip(groups, found, strict=True)
        ]
        header = ("Method", "Settings", "Seeds", *(names[key] for key in keys))
        said = [*notes.protocol(results, dataset, entries), *without_effect(results, groups)]
        said += notes.problems(results, [e for e in entries if not e.record])
        sections.append(Section(results.dataset_label(dataset), header, shown, said, header[:2]))
        rows += found
    return Table("Sweep", sections, [_REMARK], rows, ("dataset", "method"))


def cells(results: Results, entries: list[Entry]) -> list[Seeds]:
    """Each method's runs in each cell, in the order of the sweep's lists."""
    grouped: dict[tuple[Any, ...], list[Entry]] = {}
    for method in results.methods_in(entries):
        for entry in entries:
            if entry.method == method:
                grouped.setdefault((method, *entry.cell.values()), []).append(entry)
    return [Seeds(key[0], group) for key, group in grouped.items()]


def csv_row(results: Results, seeds: Seeds) -> dict[str, Any]:
    first = seeds.entries[0]
    row = {"dataset": first.dataset, "method": seeds.method, **first.cell}
    levels = [*scores.PAPER_LEVELS, *scores.further_levels(results)]
    row |= {"seeds": len(seeds.healthy), **seeds.summary(levels)}
    return row | {"diverged_or_collapsed": len(seeds.broken), **notes.outcome(seeds.entries)}


def ignored(groups: list[Seeds]) -> list[tuple[str, str]]:
    """Each method and swept setting that it does not take, so that its cells repeat the runs."""
    pairs = (
        (seeds.method, key)
        for seeds in groups
        for entry in seeds.healthy
        for key, value in entry.cell.items()
        if entry.facts["settings"].get(key) != value
    )
    return list(dict.fromkeys(pairs))


def without_effect(results: Results, groups: list[Seeds]) -> list[str]:
    return [f"{results.method_label(m)} does not take {key}." for m, key in ignored(groups)]
