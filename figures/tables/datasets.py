"""The paper's Table 4: each dataset as we counted it, and as the paper gives it."""

from pathlib import Path
from typing import Any

from figures import paper
from figures.render import notes
from figures.render.section import Section
from figures.render.table import Table
from figures.render.wording import ABSENT, sentence
from figures.results import Entry, Results

_SPLITS = ("train", "test")
_HEADER = ("Dataset", "Features", "Train", "Positive", "Test", "Positive", "Licence")


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    planned = results.of("dataset")
    entries = [e for name in results.datasets_in(planned) for e in results.of("dataset", name)]
    rows = [_row(results, entry) for entry in entries]
    shown, said = [], []
    for entry, row in zip(entries, rows, strict=True):
        label = results.dataset_label(entry.dataset)
        if not entry.record:
            shown.append([label, entry.status, *[ABSENT] * 4, ""])
            continue
        local = not entry.published and any(other.published for other in entries)
        name = f"{label} (local)" if local else label
        shown.append([name, row["features"], *_counts(row, ""), row["licence"]])
        if row["paper_train_rows"]:
            shown.append([f"{label}, in the paper", "", *_counts(row, "paper_"), ""])
            if entry.dataset == "3a4":
                said.append(f"The paper repeats the training size of {label} as its test size.")
        if row["caveat"]:
            said.append(sentence(f"{label}: {row['caveat']}"))
    said += notes.problems(results, entries)
    section = Section("", _HEADER, shown, said, ("Dataset", "Features", "Licence"))
    remark = "The rows of each split, and their share of positives, are counted from the data."
    return Table("Datasets", [section] if shown else [], [remark], rows, ("dataset", "status"))


def _row(results: Results, entry: Entry) -> dict[str, Any]:
    row: dict[str, Any] = {"dataset": entry.dataset, **notes.outcome([entry])}
    if not entry.record:
        return row
    comparable = not paper.why_not_comparable(results, entry.dataset, [entry])
    theirs = paper.COUNTS.get(entry.dataset, {}) if comparable else {}
    for split in _SPLITS:
        counts = entry.facts["counts"][split]
        row[f"{split}_rows"], row[f"{split}_positives"] = counts["rows"], counts["positives"]
        row[f"{split}_positive_share"] = counts["positives"] / counts["rows"]
    for split in _SPLITS:
        rows, share = theirs.get(split, (None, None))
        row[f"paper_{split}_rows"], row[f"paper_{split}_positive_share"] = rows, share
    words = {key: str(entry.facts.get(key) or "") for key in ("features", "licence", "caveat")}
    return row | words | {"source": notes.source([entry])}


def _counts(row: dict[str, Any], prefix: str) -> list[str]:
    return [
        cell
        for split in _SPLITS
        for cell in (
            f"{row[f'{prefix}{split}_rows']:,}",
            f"{row[f'{prefix}{split}_positive_share']:.2%}",
        )
    ]
