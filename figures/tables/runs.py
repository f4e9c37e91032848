"""The table of single runs."""

from pathlib import Path
from typing import Any

from figures.render import notes, wording
from figures.render.section import Section
from figures.render.table import Table
from figures.results import Entry, Results
from figures.stats import scores

_COLUMNS = (
    *("dataset", "method", "seed", "status", "tpr_at_top", "tpr_at_0.01", "auc"),
    *("seconds_per_epoch", "record"),
)
_HEADER = ("Method", "Seed", "Status", "tpr at the top", "tpr@1%", "AUC", "s / epoch", "Record")


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    planned = results.of("run")
    rows, sections = [], []
    for dataset in results.datasets_in(planned):
        entries = results.of("run", dataset)
        groups = scores.by_method(results, entries)
        made = [entry for seeds in groups for entry in seeds.entries if entry.record]
        found = [_row(results, entry) for entry in made]
        shown = [_shown(results, entry, row) for entry, row in zip(made, found, strict=True)]
        said = notes.full_protocol(results, dataset, entries) + notes.problems(results, entries)
        words = ("Method", "Status", "Record")
        sections.append(Section(results.dataset_label(dataset), _HEADER, shown, said, words))
        sections += _beyond_the_paper(results, made, found)
        rows += found
    remark = (
        "Rates are in percent, on the test set; one that it is too small to measure is left out. "
        "Partial AUC is the mean tpr over the FPRs up to 1%. "
        "Other jobs ran meanwhile, so compare speeds in the timing table."
    )
    missing = notes.problems(results, planned, only_absent=True)
    return Table("Every run", sections, [remark], rows, _COLUMNS, missing)


def _row(results: Results, entry: Entry) -> dict[str, Any]:
    assert entry.record
    record, root = entry.record.resolve(), results.root.resolve()
    row = {
        "dataset": entry.dataset,
        "method": entry.method,
        "seed": entry.seed,
        "status": entry.status,
        "seconds_per_epoch": (entry.facts.get("timings") or {}).get("seconds_per_epoch"),
        "record": (record.relative_to(root) if record.is_relative_to(root) else record).as_posix(),
        "source": notes.source([entry]),
        "differences": "; ".join(entry.differences),
        "caveat": entry.facts.get("caveat"),
        **dict.fromkeys(scores.further_columns(results)),
        "other_code": entry.other_code,
    }
    if scores.is_scored(entry):
        tprs = scores.curve(entry)
        levels = [*scores.PAPER_LEVELS, *scores.further_levels(results)]
        row |= {scores.level_column(level): scores.tpr(tprs, level) for level in levels}
        row |= {"auc": scores.auc(entry), scores.PARTIAL_AUC_COLUMN: scores.partial_auc(entry)}
    return row


def _shown(results: Results, entry: Entry, row: dict[str, Any]) -> list[str]:
    return [
        notes.method_name(results, entry.method, [entry]),
        str(entry.seed),
        entry.status,
        *(wording.percent(row.get(key)) for key in ("tpr_at_top", "tpr_at_0.01", "auc")),
        wording.significant(row["seconds_per_epoch"]),
        Path(row["record"]).name,
    ]


def _beyond_the_paper(
    results: Results, made: list[Entry], rows: list[dict[str, Any]]
) -> list[Section]:
    columns = scores.further_columns(results)
    keys = [key for key in columns if any(row[key] is not None for row in rows)]
    if not keys:
        return []
    shown = [
        [*_shown(results, entry, row)[:2], *(wording.percent(row[key]) for key in keys)]
        for entry, row in zip(made, rows, strict=True)
    ]
    heading = f"{results.dataset_label(made[0].dataset)}: beyond the paper"
    return [Section(heading, ("Method", "Seed", *(columns[key] for key in keys)), shown)]
