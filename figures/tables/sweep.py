"""The test results over the seeds, for each combination of the swept values."""

from pathlib import Path

import pandas as pd

from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import settings
from figures.results import Entry, Results, Row, grouped
from figures.stats.summary import PAPER_METRICS, further_metrics, mean_and_std, spread, summarise

WARNING = (
    "To pick the best cell is to choose on the test set, so its result is too good to report as "
    "the method's."
)
_REMARK = (
    "Percent, on the test set: mean ± standard deviation over the seeds. "
    f"Partial AUC is the mean tpr over the FPRs up to 1%. {WARNING}"
)


def make(results: Results, stem: Path) -> None:
    table, sections = cells(results), []
    names = PAPER_METRICS | further_metrics(results)
    for dataset, entries in grouped(results.of("sweep"), "dataset").items():
        own = table[table.dataset == dataset]
        keys = [key for key in names if own[f"{key}_mean"].notna().any()]
        shown = [
            [row["name"], row["cell"], row["tally"], *(spread(row, key) for key in keys)]
            for row in own.to_dict("records")
        ]
        header = ("Method", "Settings", "Seeds", *(names[key] for key in keys))
        said = notes.over_tasks(results, entries) + notes.protocol(
            results, entries, by_method=False
        )
        said += [*ignored(results, entries).values(), *notes.problems(results, entries)]
        sections.append(Section(results.dataset_label(dataset), header, shown, said))
    write_csv(results, stem, csv_rows(results, table))
    write_table(results, stem, "Sweep", sections, _REMARK)


def cells(results: Results) -> pd.DataFrame:
    """`summarise` for each `cell`, in the order of the sweep's lists."""
    runs = results.frame("sweep")
    return summarise(results, runs.assign(cell=[settings(e.cell) for e in runs.entry]), "cell")


def csv_rows(results: Results, table: pd.DataFrame) -> list[Row]:
    numbers = mean_and_std(*PAPER_METRICS, *further_metrics(results))
    return [
        {"dataset": row["dataset"], "method": row["method"], **row["entries"][0].cell}
        | {key: row[key] for key in ("seeds", *numbers, "failed", "status", "reason")}
        for row in table.to_dict("records")
    ]


def ignored(results: Results, entries: list[Entry]) -> dict[tuple[str, str], str]:
    """A sentence by method and swept setting that it does not take, so that its cells repeat."""
    return {
        (entry.method, key): f"{results.method_label(entry.method)} does not take {key}."
        for entry in entries
        for key, value in entry.cell.items()
        if entry.record and entry.facts["settings"].get(key) != value
    }
