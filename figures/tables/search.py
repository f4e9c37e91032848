"""The search for each method's settings: its winner, and then every trial."""

from pathlib import Path
from typing import Any

from figures.render import notes, wording
from figures.render.section import Bold, Section
from figures.render.table import Table
from figures.results import Entry, Results

_WINNERS = ("Method", "Trials", "Chosen", "Partial AUC", "On the edge")
_TRIALS = ("Method", "Trial", "Settings", "Partial AUC")
_WORDS = ("Method", "Chosen", "Settings", "On the edge")
_REMARK = (
    "Partial AUC is the mean tpr, in percent, over the FPRs up to 1%, on a validation split of the "
    "training set. The test set plays no part. A chosen setting is on the edge if no trial lies on "
    "one side of it, so that a better value may lie beyond."
)


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    rows, sections = [], []
    for dataset in results.datasets_in(results.of("search")):
        planned = results.of("search", dataset)
        made = [
            e for m in results.methods_in(planned) for e in planned if e.method == m and e.record
        ]
        winners, trials = [], []
        for entry in made:
            name, found = notes.method_name(results, entry.method, [entry]), _rows(entry)
            winners.append([name, str(len(found)), *_winner(entry, found)])
            trials += [[name, *_shown(row)] for row in found]
            rows += found
        label = results.dataset_label(dataset)
        said = notes.protocol(results, dataset, planned) + notes.problems(results, planned)
        sections.append(Section(label, _WINNERS, winners, said, _WORDS))
        if trials:
            heading = f"{label}: every trial"
            sections.append(Section(heading, _TRIALS, trials, words=_WORDS, folded="Every trial"))
    missing = (notes.problems if rows else notes.nothing_to_show)(results, results.of("search"))
    columns = ("dataset", "method", "trial", "status")
    return Table("The search for settings", sections, [_REMARK], rows, columns, missing)


def _rows(entry: Entry) -> list[dict[str, Any]]:
    return [
        {
            "dataset": entry.dataset,
            "method": entry.method,
            "trial": number,
            "status": trial["status"],
            "partial_auc": trial["partial_auc"],
            "winner": trial["status"] == "ok" and trial["settings"] == entry.facts["winner"],
            "settings": wording.settings(trial["settings"]),
            "source": notes.source([entry]),
        }
        for number, trial in enumerate(entry.facts["trials"], start=1)
    ]


def _winner(entry: Entry, rows: list[dict[str, Any]]) -> list[str]:
    for row in rows:
        if row["winner"]:
            edge = wording.listed(entry.facts["on_edge"]) or "none"
            return [row["settings"], wording.percent(row["partial_auc"]), edge]
    return ["no trial succeeded", wording.ABSENT, wording.ABSENT]


def _shown(row: dict[str, Any]) -> list[str]:
    merit = wording.percent(row["partial_auc"]) if row["status"] == "ok" else row["status"]
    cells = [str(row["trial"]), row["settings"], merit]
    return [*map(Bold, cells)] if row["winner"] else cells
