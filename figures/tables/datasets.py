"""The paper's Table 4: each dataset as we counted it, and as the paper gives it."""

from pathlib import Path

from figures import paper
from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import ABSENT, sentence
from figures.results import Entry, Results, Row

_SPLITS = ("train", "test")
_HEADER = ("Dataset", "Features", "Train", "Positive", "Test", "Positive", "Licence")
_REMARK = "The rows of each split, and their share of positives, are counted from the data."


def make(results: Results, stem: Path) -> None:
    entries = results.of("dataset")
    rows, shown, said = [], [], []
    for entry in entries:
        label, row = results.dataset_label(entry.dataset), _row(results, entry)
        rows.append(row)
        if not entry.record:
            shown.append([label, entry.outcome, *[ABSENT] * 4, ""])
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
    section = Section("", _HEADER, shown, said + notes.problems(results, entries))
    write_csv(results, stem, rows)
    write_table(results, stem, "Datasets", [section] if shown else [], _REMARK)


def _row(results: Results, entry: Entry) -> Row:
    row: Row = {"dataset": entry.dataset, "status": entry.status, "reason": entry.reason}
    differs = notes.not_comparable(results, entry.dataset, [entry])
    theirs = {} if differs else paper.COUNTS.get(entry.dataset, {})
    for split in _SPLITS if entry.record else ():
        counts = entry.facts["counts"][split]
        row[f"{split}_rows"], row[f"{split}_positives"] = counts["rows"], counts["positives"]
        row[f"{split}_positive_share"] = counts["positives"] / counts["rows"]
        rows, share = theirs.get(split, (None, None))
        row[f"paper_{split}_rows"], row[f"paper_{split}_positive_share"] = rows, share
    words = {key: str(entry.facts.get(key) or "") for key in ("features", "licence", "caveat")}
    return row | words | {"source": notes.source([entry])}


def _counts(row: Row, prefix: str) -> list[str]:
    formats = {"rows": ",", "positive_share": ".2%"}
    return [format(row[f"{prefix}{s}_{key}"], formats[key]) for s in _SPLITS for key in formats]
