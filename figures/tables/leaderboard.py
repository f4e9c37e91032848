"""Beyond the paper: every method on every dataset, by the partial AUC up to 1%."""

import math

import pandas as pd

from dtp.records.runs import PARTIAL_AUC
from figures.render import notes
from figures.render.table import Section, Table, writer
from figures.render.wording import ABSENT, Bold, percent, significant
from figures.results import Results, Row
from figures.stats.standings import AREA, standings
from figures.stats.summary import PAPER_METRICS

_METRICS = {PARTIAL_AUC: "Partial AUC"} | PAPER_METRICS
_NUMBERS = [f"{metric}_{part}" for metric in _METRICS for part in ("mean", "low", "high")]
CHART_COLUMNS = ["dataset", "method", "runs", "failed", *_NUMBERS, "source", "mean_rank"]
_COLUMNS = [*CHART_COLUMNS, "beats_baseline", "step_cost", "failed_share", "lead", "lead_p_value"]
_OVERALL = ("Method", "Datasets", "Mean rank", "Beats BaseLine", "Cost of a step", "Failed runs")
_REMARKS = (
    "The tpr is the share of positives caught, and the partial AUC is its mean over the false "
    "positive rates up to 1%. Each is in percent, with its 95% interval over the seeds. Bold marks "
    "a dataset's highest partial AUC, whether or not its lead is clear.",
    "A rank goes by the partial AUC, among the networks that ran on a dataset, if at least two "
    'did. A reference that trains no network has none. "Beats BaseLine" is the chance that a run '
    "of the method scores above a run of BaseLine, averaged over the datasets.",
    "The cost is relative to BaseLine's step on the same hardware. Without timing jobs it comes "
    f"from the runs, which shared their machine, and is rough. {notes.FAILED_RUNS}",
)


def as_table(results: Results) -> Table:
    board, planned = standings(results), results.of("run")
    said = [tuning(results), *notes.problems(results, planned), *left_out(results, board)]
    said += notes.caveats_by_dataset(results, planned)
    overall = [_overall(results, own) for _, own in board.groupby("method", sort=False)]
    sections = [Section("Over all datasets", _OVERALL, overall, said)]
    for _, own in board.sort_index().groupby("dataset", sort=False):
        sections.append(_section(results, own))
    missing = notes.problems(results, planned, only_absent=True) + left_out(results, board)
    return Table("Leaderboard", sections, _REMARKS, board.to_dict("records"), _COLUMNS, missing)


def tuning(results: Results) -> str:
    if results.of("search"):
        return "Each method's settings come from its own search on a validation split."
    return "No method's settings were searched for here, and that can decide their ranking."


def left_out(results: Results, board: pd.DataFrame) -> list[str]:
    runs = results.runs[results.runs.finished & ~results.runs.dataset.isin(board.dataset)]
    labels = map(results.dataset_label, runs.dataset.unique())
    return [f"{label} has no scores of 100 test negatives, which 1% needs." for label in labels]


def _overall(results: Results, own: pd.DataFrame) -> list[str]:
    first = own.iloc[0]
    return [
        notes.method_name(results, own.entries.sum()),
        str(len(own)),
        ABSENT if math.isnan(first.mean_rank) else f"{first.mean_rank:.1f}",
        ABSENT if math.isnan(first.beats_baseline) else f"{first.beats_baseline:.0%}",
        significant(first.step_cost, "×"),
        f"{own.failed.sum()} of {own.runs.sum()}",
    ]


def _section(results: Results, own: pd.DataFrame) -> Section:
    def shown(row: Row, metric: str) -> str:
        mean, low, high = (percent(row[f"{metric}_{part}"]) for part in ("mean", "low", "high"))
        text = mean if low == ABSENT else f"{mean} ({low} to {high})"
        return Bold(text) if metric == PARTIAL_AUC and row[AREA] == own[AREA].max() else text

    rows = [
        [row["name"], *(shown(row, m) for m in _METRICS), f"{row['failed']} of {row['runs']}"]
        for row in own.sort_values([AREA, "mean_rank"], ascending=[False, True]).to_dict("records")
    ]
    said = notes.protocol(results, own.entries.sum(), by_method=False)
    header = ("Method", *_METRICS.values(), "Failed runs")
    return Section(results.dataset_label(own.dataset.iloc[0]), header, rows, said, "Each dataset")


make = writer(as_table)
