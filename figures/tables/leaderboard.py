"""Beyond the paper: every method on every dataset, by the partial AUC up to 1%."""

import math
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

from dtp.records.runs import PARTIAL_AUC
from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import ABSENT, Bold, hardware, percent, significant
from figures.results import Entry, Results, Row
from figures.stats.intervals import difference, holm, mean_of
from figures.stats.summary import PAPER_METRICS, summarise
from figures.stats.timings import rounds, same_machine

AREA = f"{PARTIAL_AUC}_mean"
_AGAINST_BASELINE = ["chance", "log_cost", "lead", "lead_p_value"]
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


def make(results: Results, stem: Path) -> None:
    board, planned = standings(results), results.of("run")
    said = [tuning(results), *notes.problems(results, planned), *left_out(results, board)]
    said += notes.caveats_by_dataset(results, planned)
    overall = [_overall(results, own) for _, own in board.groupby("method", sort=False)]
    sections = [Section("Over all datasets", _OVERALL, overall, said)]
    for _, own in board.sort_index().groupby("dataset", sort=False):
        sections.append(_section(results, own))
    missing = notes.problems(results, planned, only_absent=True) + left_out(results, board)
    write_csv(results, stem, board.to_dict("records"), _COLUMNS, *missing)
    write_table(results, stem, "Leaderboard", sections, *_REMARKS)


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


def standings(results: Results) -> pd.DataFrame:
    """`summarise`, the best method first, without a dataset that has too few negatives."""
    board = summarise(results, results.runs.dropna(subset=PARTIAL_AUC))
    board = board.rename(columns={"seeds": "runs", f"{PARTIAL_AUC}_by_seed": "areas"})
    board = board.join(_against_baseline(results, board))
    # A reference that trains no network has no rank, and to be first of one is no merit.
    trains = [entries[0].trains for entries in board.entries]
    rivals = board[AREA].round(12).where(np.array(trains, bool)).groupby(board.dataset)
    board["rank"] = rivals.rank(ascending=False).where(rivals.transform("count") > 1)
    methods = board.groupby("method", sort=False)
    return board.assign(
        mean_rank=methods["rank"].transform("mean"),
        beats_baseline=methods.chance.transform("mean"),
        step_cost=np.exp(methods.log_cost.transform("mean")),
        failed_share=methods.failed.transform("sum") / methods.runs.transform("sum"),
        place=methods.ngroup(),
    ).sort_values(["mean_rank", "place"])


def _against_baseline(results: Results, board: pd.DataFrame) -> pd.DataFrame:
    """The lead's p-value is Welch's, with Holm's correction among a dataset's methods."""
    found = pd.DataFrame(index=board.index, columns=_AGAINST_BASELINE, dtype=float)
    for base in board[board.method == "baseline"].to_dict("records"):
        own, tests = board[board.dataset == base["dataset"]].to_dict("index"), {}
        for at, row in own.items():
            found.loc[at, "log_cost"] = np.log(_step_cost(results, row["entries"], base["entries"]))
            if row["method"] != "baseline":
                wins = np.sign(np.subtract.outer(row["areas"], base["areas"]).round(12))
                found.loc[at, ["chance", "lead"]] = (wins.mean() + 1) / 2, row[AREA] - base[AREA]
                if min(row["runs"], base["runs"]) > 1:
                    tests[at] = difference(mean_of(row["areas"]), mean_of(base["areas"])).p_value(0)
        corrected = holm([*tests.values()], len(own) - 1)
        found.loc[[*tests], "lead_p_value"] = [test.p_value for test in corrected]
    return found


def _step_cost(results: Results, runs: list[Entry], base: list[Entry]) -> float:
    """The ratio of their steps' times: from timing jobs, or else from runs on the same hardware."""
    timed = [e for own in (runs, base) for e in results.of("timing", own[0].dataset, own[0].method)]
    seconds = [rounds(entry, "ours") for entry in timed]
    if len(timed) == 2 and all(seconds) and same_machine(*timed):
        return median(seconds[0]) / median(seconds[1])
    ours, theirs = _step_times(runs), _step_times(base)
    ratios = [median(ours[name]) / median(theirs[name]) for name in ours if name in theirs]
    return geometric_mean(ratios) if ratios else math.nan


def _step_times(runs: list[Entry]) -> dict[str, list[float]]:
    """By hardware, and up to a factor that all runs on a dataset share."""
    times = defaultdict(list)
    for entry in runs:
        if timings := entry.facts.get("timings"):
            # An epoch's steps are in inverse proportion to the batch size.
            step = timings["seconds_per_epoch"] * entry.facts["settings"].get("batch_size", 1)
            times[hardware(entry.facts)].append(step)
    return times
