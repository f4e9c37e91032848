"""Each method's means over its seeds, from the DataFrame of runs."""

from collections import Counter

import pandas as pd
from scipy.special import stdtrit

from dtp.records.runs import PAPER_LEVELS, PARTIAL_AUC, measure, tpr_column
from figures.render import notes
from figures.render.wording import level_name, listed, percent
from figures.results import LOW_FPR, Entry, Results, Row
from figures.stats.intervals import LEVEL

#: The heading of each of the paper's metrics, by its column.
PAPER_METRICS = {tpr_column(level): level_name(level) for level in PAPER_LEVELS}


def further_metrics(results: Results) -> dict[str, str]:
    """Likewise for those beyond the paper: ours, and those that the user asked for."""
    fprs = sorted({LOW_FPR, *results.fprs} - {0.01})
    return {tpr_column(fpr): level_name(fpr) for fpr in fprs} | {PARTIAL_AUC: "Partial AUC"}


def summarise(results: Results, runs: pd.DataFrame, *further_keys: str) -> pd.DataFrame:
    """A row for each dataset and method. Each metric has columns such as `auc_mean`."""
    groups = runs.groupby(["dataset", "method", *further_keys], sort=False)
    metrics = groups[[*measure(None, results.measured_fprs)]]
    mean, std, count = metrics.agg(pd.Series.mean).astype(float), metrics.std(), metrics.count()
    reach = std / count**0.5 * stdtrit(count - 1, (1 + LEVEL) / 2)
    low, high = (mean - reach).clip(lower=0), (mean + reach).clip(upper=1)
    parts = {"_mean": mean, "_std": std, "_low": low, "_high": high, "_by_seed": metrics.agg(list)}
    table = groups.agg(seeds=("finished", "sum"), failed=("failed", "sum"), entries=("entry", list))
    table = table.join([part.add_suffix(suffix) for suffix, part in parts.items()]).reset_index()
    table["name"] = [notes.method_name(results, entries) for entries in table.entries]
    table["tally"] = [*map(_tally, table.failed, table.entries)]
    return table.join(pd.DataFrame([*map(notes.outcome, table.entries)]))


def mean_and_std(*metrics: str) -> list[str]:
    return [f"{metric}_{part}" for metric in metrics for part in ("mean", "std")]


def spread(row: Row, metric: str) -> str:
    """Such as "24.4 ± 6.2". AUCs crowd just under 100, so they get another digit."""
    return percent(row[f"{metric}_mean"], row[f"{metric}_std"], 2 if metric == "auc" else 1)


def _tally(failed: int, entries: list[Entry]) -> str:
    """Such as "8 (2 failed, +2 pending)", or "skipped"."""
    absent = Counter(entry.outcome for entry in entries if not entry.record)
    finished = len(entries) - absent.total()
    if not finished and len(absent) == 1:
        return next(iter(absent))
    rest = [f"{failed} failed" if failed else "", *(f"+{n} {why}" for why, n in absent.items())]
    return f"{finished} ({listed(rest)})" if any(rest) else str(finished)
