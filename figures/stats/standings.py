"""The leaderboard's numbers: each method on each dataset, against BaseLine, and overall."""

import math
from collections import defaultdict
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

from dtp.records.runs import PARTIAL_AUC
from figures.render.wording import hardware
from figures.results import Entry, Results, Row
from figures.stats.intervals import Estimate, average, holm, mean_of
from figures.stats.summary import by_repeat, summarise
from figures.stats.timings import rounds, same_machine

AREA = f"{PARTIAL_AUC}_mean"
LEAD = ["lead", "lead_p_value", "lead_low", "lead_high"]
OVERALL = [f"overall_{part}" for part in ("mean", "low", "high", *LEAD)]


def standings(results: Results) -> pd.DataFrame:
    """`summarise`, the best method first, without a dataset that has too few negatives."""
    runs = results.runs.dropna(subset=PARTIAL_AUC)
    runs = runs.assign(task=[entry.task for entry in runs.entry], area=runs[PARTIAL_AUC])
    board = summarise(results, runs).rename(columns={"seeds": "runs"})
    board["tasks"] = [len({entry.task for entry in own}) for own in board.entries]
    board["complete"] = board.tasks == board.dataset.map(runs.groupby("dataset").task.nunique())
    board["area"] = np.array([*map(_estimate, board[f"{PARTIAL_AUC}_values"])])
    board = board.join(_against_baseline(results, board, runs))
    board = board.join(_overall(board), on="method")
    # A reference that trains no network has no rank, and to be first of one is no merit.
    ranked = np.array([entries[0].trains for entries in board.entries], bool) & board.complete
    rivals = board[AREA].round(12).where(ranked).groupby(board.dataset)
    board["rank"] = rivals.rank(ascending=False).where(rivals.transform("count") > 1)
    methods = board.groupby("method", sort=False)
    return board.assign(
        mean_rank=methods["rank"].transform("mean"),
        beats_baseline=methods.chance.transform("mean"),
        step_cost=np.exp(methods.log_cost.transform("mean")),
        failed_share=methods.failed.transform("sum") / methods.runs.transform("sum"),
        place=methods.ngroup(),
    ).sort_values(["overall_mean", "mean_rank", "place"], ascending=[False, True, True])


def _estimate(values: list[float]) -> Estimate:
    """One value has no error, and so no interval and no test."""
    return mean_of(values) if len(values) > 1 else Estimate(sum(values), math.nan, 1)


def _against_baseline(results: Results, board: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """A test pairs the tasks that both methods have, or by the seeds of a single task."""
    areas = by_repeat(results, runs, "dataset", "method")[PARTIAL_AUC]
    sides = dict(iter(runs[["task", "area"]].groupby([runs.dataset, runs.method])))
    found: Row = defaultdict(dict)
    for base in board[board.method == "baseline"].to_dict("records"):
        own, leads = board[board.dataset == base["dataset"]].to_dict("index"), {}
        for at, row in own.items():
            ours, theirs = (row["dataset"], row["method"]), (row["dataset"], "baseline")
            found[at]["log_cost"] = np.log(_step_cost(results, row["entries"], base["entries"]))
            if ours == theirs:
                continue
            pairs = sides[ours].merge(sides[theirs], on="task")
            wins = (pairs.area_x - pairs.area_y).round(12).transform(np.sign)
            found[at]["chance"] = (wins.groupby(pairs.task).mean().mean() + 1) / 2
            gaps = (areas[ours] - areas[theirs]).dropna().tolist()
            if row["complete"] and base["complete"]:
                found[at]["lead"] = row[AREA] - base[AREA]  # also of the seeds that have no pair
                gaps = gaps or [found[at]["lead"]]
            if gaps:
                leads[at] = found[at]["paired"] = _estimate(gaps)
        for at, tested in _tested(leads, len(own) - 1).items():
            found[at] = tested | found[at]
    table = pd.DataFrame([found[at] for at in board.index], columns=["chance", "log_cost", *LEAD])
    return table.astype(float).assign(paired=[found[at].get("paired") for at in board.index])


def _tested(leads: Row, family: int) -> Row:
    """The columns `LEAD` of each estimate. Only the p-values have Holm's correction."""
    tests = {at: lead.p_value(0) for at, lead in leads.items() if not math.isnan(lead.error)}
    corrected = dict(zip(tests, holm([*tests.values()], family), strict=True))
    found = {}
    for at, lead in leads.items():
        p_value = corrected[at].p_value if at in corrected else math.nan
        found[at] = dict(zip(LEAD, (lead.value, p_value, *lead.interval()), strict=True))
    return found


def _overall(board: pd.DataFrame) -> pd.DataFrame:
    """By method, for those with every task of every dataset on which methods are compared."""
    rivals = board.groupby("dataset").method.transform("size")
    compared = board[rivals >= min(2, board.method.nunique())]
    methods = dict(iter(compared[compared.complete].groupby("method")))
    whole = {m: own for m, own in methods.items() if len(own) == compared.dataset.nunique()}
    others = [method for method in whole if method != "baseline" and "baseline" in whole]
    tested = _tested({m: average([*whole[m].paired]) for m in others}, len(others))
    found = {}
    for method, own in whole.items():
        area = average([*own.area])
        low, high = np.clip(area.interval(), 0, 1)
        found[method] = {"mean": area.value, "low": low, "high": high, "area": area}
        found[method] |= tested.get(method, {}) | {"lead": own.lead.mean()}
    table = pd.DataFrame([*found.values()], pd.Index(found, dtype=board.method.dtype))
    return table.add_prefix("overall_").reindex(columns=[*OVERALL, "overall_area"])


def _step_cost(results: Results, runs: list[Entry], base: list[Entry]) -> float:
    """The ratio of their steps' times: from timing jobs, or else from runs on the same hardware."""
    timed = [e for own in (runs, base) for e in results.of("timing", own[0].dataset, own[0].method)]
    seconds = [rounds(entry, "ours") for entry in timed]
    if len(timed) == 2 and all(seconds) and same_machine(*timed):
        return median(seconds[0]) / median(seconds[1])
    ours, theirs = _step_times(runs), _step_times(base)
    ratios = [median(ours[name]) / median(theirs[name]) for name in ours if name in theirs]
    return geometric_mean(ratios) if ratios else math.nan


def _step_times(runs: list[Entry]) -> dict[tuple[str, int], list[float]]:
    """By hardware and batch size, up to a factor that such runs on a dataset share."""
    times = defaultdict(list)
    for entry in runs:
        if timings := entry.facts.get("timings"):
            alike = hardware(entry.facts), entry.facts["settings"].get("batch_size")
            times[alike].append(timings["seconds_per_epoch"])
    return times
