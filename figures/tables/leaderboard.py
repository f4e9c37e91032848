"""Beyond the paper: every method on every dataset, by the partial AUC up to 1%."""

import math
from itertools import product
from pathlib import Path
from statistics import mode

import pandas as pd

from dtp.records.runs import PARTIAL_AUC
from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import ABSENT, Bold, counted, listed, percent, significant
from figures.results import Results, Row, grouped
from figures.stats.intervals import LEVEL
from figures.stats.standings import AREA, LEAD, OVERALL, standings
from figures.stats.summary import PAPER_METRICS

_METRICS = [PARTIAL_AUC, *PAPER_METRICS]
_NUMBERS = [f"{metric}_{part}" for metric in _METRICS for part in ("mean", "low", "high")]
CHART_COLUMNS = ["dataset", "method", "runs", "failed", *_NUMBERS, "source", "mean_rank"]
_COLUMNS = [*CHART_COLUMNS, "beats_baseline", "step_cost", "failed_share", *LEAD, "tasks", *OVERALL]
_BUDGET = ("epochs", "trials", "average", "flip", "shift")
_FURTHER = ("Method", "Datasets", "Mean rank", "Beats BaseLine", "Cost of a step", "Failed runs")
_CAPTION = (
    "Partial AUC in percent: the mean share of positives caught, over the false positive rates up "
    "to 1%. Each cell is the mean ± half of its 95% interval, which is over a dataset's tasks if "
    "it has several, and else over the seeds. Bold marks a column's highest mean. An arrow marks a "
    "method that is clearly above (↑) or below (↓) BaseLine, which is cross-entropy: by a t-test "
    "paired by task or seed, at 5% after Holm's correction within the column. Overall is the mean "
    "over the datasets that compare methods, each with the same weight; a method that lacks one "
    "of them, or one of their tasks, has none."
)
_REMARKS = (
    "A rank goes by the partial AUC, among the networks that ran on all of a dataset's tasks, if "
    'at least two did. A reference that trains no network has none. "Beats BaseLine" is the chance '
    "that a run of the method scores above a run of BaseLine on the same task, averaged over the "
    "datasets.",
    "The cost is relative to BaseLine's step, with the same hardware and batch size. Without "
    f"timing jobs it comes from runs that shared their machine, and is rough. {notes.FAILED_RUNS}",
)


def make(results: Results, stem: Path) -> None:
    board, planned = standings(results), results.of("run")
    said = [tuning(results), *notes.over_tasks(results, planned)]
    said += [*notes.problems(results, planned), *left_out(results, board)]
    said += notes.caveats_by_dataset(results, planned)
    methods = [own for _, own in board.groupby("method", sort=False)]
    datasets = list(board.sort_index().dataset.unique())
    header = ("Method", *map(results.dataset_label, datasets), "Overall")
    rows = [_row(results, own, board, datasets) for own in methods]
    further = [_further(results, own) for own in methods]
    protocol = notes.protocol(results, planned, by_method=False)
    sections = [Section("", header, rows, said)]
    sections.append(Section("", _FURTHER, further, [*_REMARKS, *protocol], "Ranks and costs"))
    missing = notes.problems(results, planned, only_absent=True) + left_out(results, board)
    write_csv(results, stem, board.to_dict("records"), _COLUMNS, *missing)
    write_table(
        results, stem, "Leaderboard", sections, _CAPTION, label="leaderboard" if rows else ""
    )


def tuning(results: Results) -> str:
    """How the settings were chosen, and where a method had more or less to work with."""
    said = "No method's settings were searched for here, and that can decide their ranking."
    if results.of("search"):
        said = "Each method's settings come from its own search on a validation split."
    trained = [e for e in results.entries if e.kind in ("run", "search") and e.trains]
    for (dataset, own), key in product(grouped(trained, "dataset").items(), _BUDGET):
        values = {e.method: e.facts["settings"][key] for e in own if key in e.facts["settings"]}
        usual = mode([*values.values()] or [None])
        if odd := [f"{v} for {results.method_label(m)}" for m, v in values.items() if v != usual]:
            said += f" Not on equal terms on {results.dataset_label(dataset)}: {key} is "
            said += f"{listed(odd)}, and {usual} for the others."
    return said


def left_out(results: Results, board: pd.DataFrame) -> list[str]:
    runs = results.runs[results.runs.finished & ~results.runs.dataset.isin(board.dataset)]
    labels = map(results.dataset_label, runs.dataset.unique())
    return [
        f"{each} is left out, as 1% needs scores of 100 test negatives; see tpr_at_fpr."
        for each in labels
    ]


def _row(
    results: Results, own: pd.DataFrame, board: pd.DataFrame, datasets: list[str]
) -> list[str]:
    best, cells = board[board.complete].groupby("dataset")[AREA].max(), {}
    for row in own.to_dict("records"):
        is_best = row["complete"] and row[AREA] == best[row["dataset"]]
        cells[row["dataset"]] = _cell(row, "", is_best)
    is_best = row["overall_mean"] == board.overall_mean.max()
    overall = ABSENT if math.isnan(row["overall_mean"]) else _cell(row, "overall_", is_best)
    name = notes.method_name(results, own.entries.sum())
    return [name, *(cells.get(dataset, ABSENT) for dataset in datasets), overall]


def _cell(row: Row, prefix: str, is_best: bool) -> str:
    area = row[f"{prefix}area"]
    text = percent(area.value, area.interval()[1] - area.value)
    if row[f"{prefix}lead_p_value"] < 1 - LEVEL:
        text = f"{'↑' if row[f'{prefix}lead_low'] > 0 else '↓'} {text}"
    if not row["complete"] and not prefix:
        text += f" ({counted(row['tasks'], 'task')})"
    return Bold(text) if is_best else text


def _further(results: Results, own: pd.DataFrame) -> list[str]:
    first = own.iloc[0]
    return [
        notes.method_name(results, own.entries.sum()),
        str(len(own)),
        ABSENT if math.isnan(first.mean_rank) else f"{first.mean_rank:.1f}",
        ABSENT if math.isnan(first.beats_baseline) else f"{first.beats_baseline:.0%}",
        significant(first.step_cost, "×"),
        f"{own.failed.sum()} of {own.runs.sum()}",
    ]
