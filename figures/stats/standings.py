"""How each method stands among the others, over all datasets, by the partial AUC up to 1%."""

import math
from collections import defaultdict
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

from dtp.records.runs import PARTIAL_AUC
from figures.render.wording import hardware
from figures.results import Entry, Results
from figures.stats.intervals import difference, holm, mean_of
from figures.stats.summary import summarise
from figures.stats.timings import rounds, same_machine

AREA = f"{PARTIAL_AUC}_mean"
_AGAINST_BASELINE = ["chance", "log_cost", "lead", "lead_p_value"]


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
