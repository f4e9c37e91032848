"""Every method on every dataset, on equal terms: which to choose for few false alarms."""

from pathlib import Path
from statistics import mean
from typing import Any

from figures.render import notes
from figures.render.section import Bold, Section
from figures.render.table import Table
from figures.render.wording import ABSENT, percent, ratio
from figures.results import Results
from figures.stats.scores import PARTIAL_AUC_COLUMN
from figures.stats.standings import METRICS, Cell, Standing, standings

_OVERALL = ("Method", "Datasets", "Mean rank", "Beats BaseLine", "Cost of a step", "Failed runs")
_REMARKS = (
    "The tpr is the share of positives caught, and the partial AUC is its mean over the false "
    "positive rates up to 1%. Each is in percent, with its 95% interval over the seeds. Bold marks "
    "a dataset's highest partial AUC, whether or not its lead is clear.",
    "A rank goes by the partial AUC, among the networks that ran on a dataset, if at least two "
    'did. A reference that trains no network has none. "Beats BaseLine" is the chance that a run '
    "of the method scores above a run of BaseLine, averaged over the datasets.",
    "The cost is relative to BaseLine's step on the same hardware. Without timing jobs it comes "
    "from the runs, which shared their machine, and is rough. A run has failed if it diverged, "
    "collapsed or ranks no better than chance. It counts as what it scored: 0 if it diverged.",
)


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    found, planned = standings(results), results.of("run")
    datasets = results.datasets_in([entry for standing in found for entry in standing.runs])
    said = [tuning(results), *notes.problems(results, planned), *left_out(results, found)]
    sections = [Section("Over all datasets", _OVERALL, [_overall(results, s) for s in found], said)]
    sections += [_section(results, dataset, found) for dataset in datasets]
    rows = [row | _overall_columns(standing) for standing in found for row in csv_rows(standing)]
    missing = notes.problems(results, planned, only_absent=True) + left_out(results, found)
    return Table("Leaderboard", sections, _REMARKS, rows, ("dataset", "method"), missing)


def tuning(results: Results) -> str:
    if results.of("search"):
        return "Each method's settings come from its own search on a validation split."
    return "No method's settings were searched for here, and that can decide their ranking."


def left_out(results: Results, found: list[Standing]) -> list[str]:
    ranked = {dataset for standing in found for dataset in standing.cells}
    return [
        f"{results.dataset_label(dataset)} has no scores of 100 test negatives, which 1% needs."
        for dataset in results.datasets_in([entry for entry in results.of("run") if entry.record])
        if dataset not in ranked
    ]


def csv_rows(standing: Standing) -> list[dict[str, Any]]:
    rows = []
    for dataset, cell in standing.cells.items():
        row: dict[str, Any] = {"dataset": dataset, "method": standing.method}
        row |= {"runs": len(cell.entries), "failed": cell.failed}
        for metric, values in cell.values.items():
            row[f"{metric}_mean"] = mean(values)
            row[f"{metric}_low"], row[f"{metric}_high"] = cell.interval(metric) or (None, None)
        rows.append(row | {"source": notes.source(cell.entries), "mean_rank": standing.mean_rank})
    return rows


def _overall_columns(standing: Standing) -> dict[str, float | None]:
    return {
        "beats_baseline": standing.beats_baseline,
        "step_cost": standing.step_cost,
        "failed_share": standing.failed / len(standing.runs),
    }


def _overall(results: Results, standing: Standing) -> list[str]:
    return [
        notes.method_name(results, standing.method, standing.runs),
        str(len(standing.cells)),
        ABSENT if standing.mean_rank is None else f"{standing.mean_rank:.1f}",
        ABSENT if standing.beats_baseline is None else f"{standing.beats_baseline:.0%}",
        ratio(standing.step_cost),
        f"{standing.failed} of {len(standing.runs)}",
    ]


def _section(results: Results, dataset: str, found: list[Standing]) -> Section:
    cells = {s.method: s.cells[dataset] for s in found if dataset in s.cells}
    best = max(mean(cell.merits) for cell in cells.values())

    def shown(cell: Cell, metric: str) -> str:
        value, interval = mean(cell.values[metric]), cell.interval(metric)
        text = percent(value) + (f" ({' to '.join(map(percent, interval))})" if interval else "")
        return Bold(text) if metric == PARTIAL_AUC_COLUMN and value == best else text

    rows = [
        [
            notes.method_name(results, method, cell.entries),
            *(shown(cell, metric) for metric in METRICS),
            f"{cell.failed} of {len(cell.entries)}",
        ]
        for method, cell in sorted(cells.items(), key=lambda item: -mean(item[1].merits))
    ]
    said = notes.protocol(results, dataset, results.of("run", dataset))
    header = ("Method", *METRICS.values(), "Failed runs")
    return Section(results.dataset_label(dataset), header, rows, said, folded="Each dataset")
