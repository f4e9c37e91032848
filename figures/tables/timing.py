"""The paper's Table 2: seconds per epoch, with the plain step and as we run it."""

from pathlib import Path
from statistics import median
from typing import Any

from figures import paper
from figures.render import notes, wording
from figures.render.section import Section
from figures.render.table import Table
from figures.results import Entry, Results

VARIANTS = {"paper": "Plain step", "ours": "As we run it"}
_REMARK = (
    "Seconds per epoch and, in brackets, the ratio to BaseLine: the median of several rounds, in "
    "jobs that run alone, without warm-up or evaluation. The plain step is as in the paper, "
    "with the ap-perf package's solver; the paper's claims about time are judged on it. "
    '"As we run it" takes the shortcuts, and solves AP-Perf as a linear program.'
)


def measurement(entry: Entry, variant: str, batch_size: int | None = None) -> dict[str, Any]:
    """The entry's rounds of this variant, or nothing."""
    found: dict[str, Any]
    for found in entry.facts.get("measurements", []):
        if found["variant"] == variant and batch_size in (None, found["batch_size"]):
            return found if found["seconds_per_step"] else {}
    return {}


def same_machine(one: Entry, other: Entry) -> bool:
    """Times from different hardware have no meaningful ratio."""
    if not (one.record and other.record):
        return False
    return wording.hardware(one.facts) == wording.hardware(other.facts)


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    rows, sections = [], []
    for dataset in results.datasets_in(results.of("timing")):
        planned = results.of("timing", dataset)
        entries = [e for m in results.methods_in(planned) for e in planned if e.method == m]
        found = [_row(results, entry) for entry in entries]
        sections.append(_section(results, dataset, entries, found))
        rows += found
    return Table("Time per epoch", sections, [_REMARK], rows, ("dataset", "method", "status"))


def _epoch_seconds(entry: Entry, variant: str) -> float | None:
    found = measurement(entry, variant)
    return float(median(found["seconds_per_step"]) * found["steps_per_epoch"]) if found else None


def _row(results: Results, entry: Entry) -> dict[str, Any]:
    baselines = [
        e for e in results.of("timing", entry.dataset, "baseline") if same_machine(e, entry)
    ]
    row: dict[str, Any] = {"dataset": entry.dataset, "method": entry.method}
    for variant, prefix in (("ours", ""), ("paper", "plain_")):
        seconds = _epoch_seconds(entry, variant)
        base = _epoch_seconds(baselines[0], variant) if baselines else None
        row[f"{prefix}seconds_per_epoch"] = seconds
        row[f"{prefix}ratio_to_baseline"] = seconds / base if seconds and base else None
    comparable = not paper.why_not_comparable(
        results, entry.dataset, results.of("timing", entry.dataset)
    )
    theirs = paper.SECONDS_PER_EPOCH.get(entry.dataset, {}) if comparable else {}
    return row | {
        "paper_seconds_per_epoch": theirs.get(entry.method),
        "paper_ratio_to_baseline": paper.time_ratio(entry.dataset, entry.method)
        if theirs
        else None,
        "batch_size": measurement(entry, "ours").get("batch_size"),
        "hardware": wording.hardware(entry.facts) if entry.record else "",
        **notes.outcome([entry]),
        "source": notes.source([entry]),
        "differences": "; ".join(notes.differences([entry])),
    }


def _section(
    results: Results, dataset: str, entries: list[Entry], rows: list[dict[str, Any]]
) -> Section:
    heading, said = results.dataset_label(dataset), notes.problems(results, entries)
    machines = dict.fromkeys(row["hardware"] for row in rows if row["hardware"])
    if not machines:
        return Section(heading, notes=said)
    columns = {"plain_": VARIANTS["paper"], "": VARIANTS["ours"]}
    where = f"Measured on {next(iter(machines))}" if len(machines) == 1 else "Measured"
    where += f", at batch {wording.listed(row['batch_size'] for row in rows if row['batch_size'])}."
    if any(row["paper_seconds_per_epoch"] for row in rows):
        columns["paper_"] = "Paper"
        where += f" The paper's figures are from {paper.HARDWARE}, so compare only the ratios."
    header = ["Method", *columns.values()]
    shown = [
        [notes.method_name(results, entry.method, [entry]), *(_cell(row, p) for p in columns)]
        for entry, row in zip(entries, rows, strict=True)
    ]
    if len(machines) > 1:
        header.append("Hardware")
        shown = [[*cells, row["hardware"]] for cells, row in zip(shown, rows, strict=True)]
        where += " A method timed on other hardware than BaseLine has no ratio."
    said = [where, *notes.full_protocol(results, dataset, entries), *said]
    return Section(heading, header, shown, said, ("Method", "Hardware"))


def _cell(row: dict[str, Any], prefix: str) -> str:
    seconds, ratio = row[f"{prefix}seconds_per_epoch"], row[f"{prefix}ratio_to_baseline"]
    if seconds is None:
        return wording.ABSENT if prefix == "paper_" or row["status"] == "ok" else str(row["status"])
    text = f"{seconds:.1f}" if prefix == "paper_" else wording.significant(seconds)
    return f"{text} s" + (f" ({wording.ratio(ratio)})" if ratio else "")
