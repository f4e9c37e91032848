"""Each method's means over its seeds, and then over its tasks, from the DataFrame of runs."""

from collections import Counter
from functools import partial

import pandas as pd
from scipy.special import stdtrit

from dtp.records.runs import PAPER_LEVELS, PARTIAL_AUC, measure, tpr_column
from figures.render import notes
from figures.render.wording import counted, level_name, listed, percent
from figures.results import LOW_FPR, Entry, Results, Row, grouped
from figures.stats.intervals import LEVEL

#: The heading of each of the paper's metrics, by its column.
PAPER_METRICS = {tpr_column(level): level_name(level) for level in PAPER_LEVELS}


def further_metrics(results: Results) -> dict[str, str]:
    """Likewise for those beyond the paper: ours, and those that the user asked for."""
    fprs = sorted({LOW_FPR, *results.fprs} - {0.01})
    return {tpr_column(fpr): level_name(fpr) for fpr in fprs} | {PARTIAL_AUC: "Partial AUC"}


def summarise(results: Results, runs: pd.DataFrame, *further_keys: str) -> pd.DataFrame:
    """A row for each dataset and method. Each metric has columns such as `auc_mean`."""
    keys = ["dataset", "method", *further_keys]
    groups = runs.groupby(keys, sort=False)
    metrics = by_repeat(results, runs, *keys).groupby(keys, sort=False)
    mean, std, count = metrics.agg(pd.Series.mean).astype(float), metrics.std(), metrics.count()
    reach = std / count**0.5 * stdtrit(count - 1, (1 + LEVEL) / 2)
    low, high = (mean - reach).clip(lower=0), (mean + reach).clip(upper=1)
    parts = {"_mean": mean, "_std": std, "_low": low, "_high": high, "_values": metrics.agg(list)}
    table = groups.agg(seeds=("finished", "sum"), failed=("failed", "sum"), entries=("entry", list))
    table = table.join([part.add_suffix(suffix) for suffix, part in parts.items()]).reset_index()
    table["name"] = [notes.method_name(results, entries) for entries in table.entries]
    table["tally"] = [*map(partial(_tally, results), table.failed, table.entries)]
    return table.join(pd.DataFrame([*map(notes.outcome, table.entries)]))


def by_repeat(results: Results, runs: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The metrics by these keys and `Results.repeat`, so that each task weighs the same."""
    groups = runs.assign(repeat=[*map(results.repeat, runs.entry)]).groupby([*keys, "repeat"])
    return groups[[*measure(None, results.measured_fprs)]].mean()


def mean_and_std(*metrics: str) -> list[str]:
    return [f"{metric}_{part}" for metric in metrics for part in ("mean", "std")]


def spread(row: Row, metric: str) -> str:
    """Such as "24.4 ± 6.2". AUCs crowd just under 100, so they get another digit."""
    return percent(row[f"{metric}_mean"], row[f"{metric}_std"], 2 if metric == "auc" else 1)


def _tally(results: Results, failed: int, entries: list[Entry]) -> str:
    """Such as "8 (2 failed, +2 pending)", "skipped", or "3 on each of 10 tasks"."""
    absent = Counter(entry.outcome for entry in entries if not entry.record)
    finished = len(entries) - absent.total()
    if not finished and len(absent) == 1:
        return next(iter(absent))
    rest = [f"{failed} failed" if failed else "", *(f"+{n} {why}" for why, n in absent.items())]
    said = str(finished)
    if finished and len(results.tasks[entries[0].dataset]) > 1:
        seeds = [len(own) for own in grouped([e for e in entries if e.record], "task").values()]
        each = listed([min(seeds), max(seeds)], " to ")
        said = f"{each} on {'each of ' if len(seeds) > 1 else ''}{counted(len(seeds), 'task')}"
    return f"{said} ({listed(rest)})" if any(rest) else said
