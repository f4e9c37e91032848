"""The paper's Table 2: seconds per epoch, with the plain step and as we run it."""

from pathlib import Path
from statistics import median

from figures import paper
from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import ABSENT, hardware, listed, significant, span
from figures.results import Entry, Results, Row, grouped
from figures.stats.timings import VARIANTS, rounds, same_machine, time_ratio

_COLUMNS = ["dataset", "method", "status", "seconds_per_epoch", "ratio_to_baseline"]
_COLUMNS += [f"{prefix}_{key}" for prefix in ("plain", "paper") for key in _COLUMNS[3:]]
_COLUMNS += ["batch_size", "hardware", "reason", "source", "differences", "plain_low", "plain_high"]
_REMARK = (
    "Seconds per epoch and, in brackets, the ratio to BaseLine: the median of several rounds, in "
    "jobs that run alone, without warm-up or evaluation. The plain step is as in the paper, "
    "with the ap-perf package's solver; the paper's claims about time are judged on it. The "
    "interval is that of its ratio, from rounds in which the methods take turns. "
    '"As we run it" takes the shortcuts, and solves AP-Perf as a linear program.'
)
_TFCO = "TFCO's network is torch's, like the others'; only its loss is computed by TensorFlow."


def make(results: Results, stem: Path) -> None:
    rows, sections = [], []
    for dataset, entries in grouped(results.of("timing"), "dataset").items():
        found = [_row(results, entry, entries) for entry in entries]
        sections.append(_section(results, dataset, entries, found))
        rows += found
    write_csv(results, stem, rows, _COLUMNS)
    write_table(results, stem, "Time per epoch", sections, _REMARK)


def _row(results: Results, entry: Entry, peers: list[Entry]) -> Row:
    row: Row = dict.fromkeys(_COLUMNS) | notes.outcome([entry])
    row |= {"dataset": entry.dataset, "method": entry.method, "entry": entry}
    row["hardware"] = hardware(entry.facts) if entry.record else ""
    base = next((e for e in peers if e.method == "baseline" and same_machine(e, entry)), None)
    for found in (m for m in entry.facts.get("measurements", []) if m["seconds_per_step"]):
        prefix, seconds = "plain_" if found["variant"] == "paper" else "", found["seconds_per_step"]
        row[f"{prefix}seconds_per_epoch"] = median(seconds) * found["steps_per_epoch"]
        row["batch_size"] = found["batch_size"]
        if base and (theirs := rounds(base, found["variant"])):
            ratio = time_ratio([seconds], [theirs])
            row[f"{prefix}ratio_to_baseline"] = ratio.value
            if prefix and ratio.freedom and entry is not base:
                row["plain_low"], row["plain_high"] = row["interval"] = ratio.interval()
    if not notes.not_comparable(results, entry.dataset, peers):
        reported = paper.SECONDS_PER_EPOCH.get(entry.dataset, {})
        row["paper_seconds_per_epoch"] = reported.get(entry.method)
        row["paper_ratio_to_baseline"] = paper.time_ratio(entry.dataset, entry.method)
    return row


def _section(results: Results, dataset: str, entries: list[Entry], rows: list[Row]) -> Section:
    heading, problems = results.dataset_label(dataset), notes.problems(results, entries)
    if not (machines := {row["hardware"] for row in rows} - {""}):
        return Section(heading, notes=problems)
    columns = {
        "Method": [notes.method_name(results, [entry]) for entry in entries],
        VARIANTS["paper"]: [_cell(row, "plain_") for row in rows],
        "95% interval": [span(row.get("interval"), "ratio") for row in rows],
        VARIANTS["ours"]: [_cell(row, "") for row in rows],
    }
    where = f"Measured on {min(machines)}" if len(machines) == 1 else "Measured"
    where += f", at batch {listed(row['batch_size'] or '' for row in rows)}."
    if any(row["paper_seconds_per_epoch"] for row in rows):
        columns["Paper"] = [_cell(row, "paper_") for row in rows]
        where += f" The paper's figures are from {paper.HARDWARE}, so compare only the ratios."
    if len(machines) > 1:
        columns["Hardware"] = [row["hardware"] for row in rows]
        where += " A method timed on other hardware than BaseLine has no ratio."
    in_torch = any("torch" in e.facts.get("packages", ()) for e in entries if e.method == "tfco")
    said = [where, _TFCO if in_torch else "", *notes.protocol(results, entries), *problems]
    return Section(heading, [*columns], [*zip(*columns.values(), strict=True)], said)


def _cell(row: Row, prefix: str) -> str:
    seconds, ratio = row[f"{prefix}seconds_per_epoch"], row[f"{prefix}ratio_to_baseline"]
    if seconds is None:
        return ABSENT if prefix == "paper_" or row["status"] == "ok" else str(row["entry"].outcome)
    text = f"{seconds:.1f}" if prefix == "paper_" else significant(seconds)
    return f"{text} s ({significant(ratio, '×')})" if ratio else f"{text} s"
