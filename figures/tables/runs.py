"""Each seed on its own, with the record that it comes from."""

from pathlib import Path

from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import percent, significant
from figures.results import Entry, Results, Row, grouped
from figures.stats.summary import PAPER_METRICS, further_metrics

_METRICS = PAPER_METRICS | {"auc": "AUC"}
_HEADER = ("Status", *_METRICS.values(), "s / epoch", "Record")
_REMARK = (
    "Rates are in percent, on the test set; one that it is too small to measure is left out. "
    "Partial AUC is the mean tpr over the FPRs up to 1%. "
    "Other jobs ran meanwhile, so compare speeds in the timing table."
)


def make(results: Results, stem: Path) -> None:
    further, runs = further_metrics(results), results.runs[results.runs.finished].copy()
    runs.loc[runs.status == "diverged", [*_METRICS, *further]] = None  # it measured nothing
    rows, sections = [], []
    for dataset, planned in grouped(results.of("run"), "dataset").items():
        own, label = runs[runs.dataset == dataset], results.dataset_label(dataset)
        found = [row | _described(results, row["entry"]) for row in own.to_dict("records")]
        said = notes.protocol(results, planned) + notes.problems(results, planned)
        named = {"Method": "name", "Class": "positive", "Seed": "seed"}
        if own.positive.isna().all():
            del named["Class"]
        shown = [[*(str(row[key]) for key in named.values()), *_shown(row)] for row in found]
        sections.append(Section(label, (*named, *_HEADER), shown, said))
        if keys := [key for key in further if own[key].notna().any()]:
            shown = [
                [*cells[: len(named)], *(percent(row[key]) for key in keys)]
                for cells, row in zip(shown, found, strict=True)
            ]
            header = (*named, *(further[key] for key in keys))
            sections.append(Section(f"{label}: beyond the paper", header, shown))
        rows += found
    columns = ["dataset", "method", "seed", "status", *_METRICS, "seconds_per_epoch", "record"]
    columns += ["source", "differences", "caveat", *further, "other_code", "failed", "positive"]
    missing = notes.problems(results, results.of("run"), only_absent=True)
    write_csv(results, stem, rows, columns, *missing)
    write_table(results, stem, "Every run", sections, _REMARK)


def _described(results: Results, entry: Entry) -> Row:
    record, root = Path(entry.record or "").resolve(), results.root.resolve()
    return notes.outcome([entry]) | {
        "name": notes.method_name(results, [entry]),
        "record": (record.relative_to(root) if record.is_relative_to(root) else record).as_posix(),
        "positive": None if entry.task < 0 else entry.task,
        "other_code": entry.other_code,
    }


def _shown(row: Row) -> list[str]:
    numbers = [*(percent(row[key]) for key in _METRICS), significant(row["seconds_per_epoch"])]
    return [row["entry"].outcome, *numbers, Path(row["record"]).name]
