"""The metrics of a run, and of a method's seeds, from the test scores in their records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtp import metrics
from dtp.metrics import Vector
from figures.render.wording import rate
from figures.results import Entry, Results

#: An FPR, or "top": the paper's 1/n⁻.
Level = float | str
PAPER_LEVELS: tuple[Level, ...] = ("top", 0.01)
#: Beyond the paper, and steadier than the top: a tpr, and the partial AUC up to an FPR.
LOW_LEVEL, PARTIAL_AUC_FPR = 0.001, 0.01
PARTIAL_AUC_COLUMN = f"pauc_{PARTIAL_AUC_FPR}"


def level_column(level: Level) -> str:
    return f"tpr_at_{level}" if isinstance(level, str) else f"tpr_at_{level:g}"


def level_name(level: Level) -> str:
    return "tpr at the top" if isinstance(level, str) else f"tpr@{rate(level)}"


def level_phrase(level: Level) -> str:
    return "at the top" if isinstance(level, str) else f"at an FPR of {rate(level)}"


def false_positives(negatives: int, level: Level) -> int | None:
    """How many the level allows, or None if so few negatives cannot measure it."""
    allowed = 1 if isinstance(level, str) else metrics.allowed_false_positives(negatives, level)
    return allowed if 0 < allowed < negatives else None


def is_scored(entry: Entry) -> bool:
    return entry.record is not None and entry.status in ("ok", "collapsed")


def class_sizes(entry: Entry) -> tuple[int, int]:
    """The numbers of positives and of negatives in the test set."""
    labels = entry.arrays["labels"]
    positives = int((labels == labels.max()).sum())
    return positives, len(labels) - positives


def curve(entry: Entry) -> Vector:
    """The tpr at 0, 1, ..., n⁻ false positives."""
    return metrics.roc_curve(entry.arrays["labels"], entry.arrays["scores"])[1]


def auc(entry: Entry) -> float:
    return metrics.auc(entry.arrays["labels"], entry.arrays["scores"])


def partial_auc(entry: Entry) -> float | None:
    if not false_positives(class_sizes(entry)[1], PARTIAL_AUC_FPR):
        return None
    return metrics.partial_auc(entry.arrays["labels"], entry.arrays["scores"], PARTIAL_AUC_FPR)


def tpr(tprs: Vector, level: Level) -> float | None:
    allowed = false_positives(len(tprs) - 1, level)
    return None if allowed is None else float(tprs[allowed])


def mean_and_std(values: Sequence[float]) -> tuple[float | None, float | None]:
    mean = float(np.mean(values)) if values else None
    return mean, float(np.std(values, ddof=1)) if len(values) > 1 else None


@dataclass(frozen=True)
class Seeds:
    """One method's runs on one dataset. Means are over the `healthy` ones."""

    method: str
    entries: Sequence[Entry]

    @cached_property
    def healthy(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.record and entry.status == "ok"]

    @cached_property
    def broken(self) -> list[Entry]:
        """The runs that diverged or collapsed."""
        return [entry for entry in self.entries if entry.record and entry.status != "ok"]

    @cached_property
    def curves(self) -> list[Vector]:
        return [curve(entry) for entry in self.healthy]

    def tprs(self, level: Level) -> list[float]:
        return [value for tprs in self.curves if (value := tpr(tprs, level)) is not None]

    def summary(self, levels: Sequence[Level]) -> dict[str, float | None]:
        """The CSV columns of mean and deviation, at these levels and of the partial AUC."""
        values = {level_column(level): self.tprs(level) for level in levels}
        areas = map(partial_auc, self.healthy)
        values[PARTIAL_AUC_COLUMN] = [area for area in areas if area is not None]
        row = {}
        for key, by_seed in values.items():
            row[f"{key}_mean"], row[f"{key}_std"] = mean_and_std(by_seed)
        return row

    @cached_property
    def ensemble(self) -> Vector | None:
        """The curve of the model that averages the seeds' scores."""
        if len(self.healthy) < 2:
            return None
        averaged = np.mean([entry.arrays["scores"] for entry in self.healthy], 0, np.float64)
        return metrics.roc_curve(self.healthy[0].arrays["labels"], averaged)[1]

    def tally(self) -> str:
        """Such as "8 (+2 collapsed)", or "skipped"."""
        others = Counter(entry.status for entry in self.entries if entry.status != "ok")
        if len(others) == 1 and not self.healthy and not self.broken:
            return next(iter(others))
        rest = ", ".join(f"+{count} {status}" for status, count in others.items())
        return f"{len(self.healthy)} ({rest})" if rest else str(len(self.healthy))


def by_method(results: Results, entries: Sequence[Entry]) -> list[Seeds]:
    ordered = sorted(entries, key=lambda entry: entry.seed)
    return [
        Seeds(method, [entry for entry in ordered if entry.method == method])
        for method in results.methods_in(entries)
    ]


def levels(results: Results, entries: Sequence[Entry]) -> list[Level]:
    """The paper's two levels and those that these methods aim at, from the top down."""
    targets = {results.methods[e.method].target for e in entries if e.method in results.methods}
    return ["top", *sorted({0.01} | {target for target in targets if isinstance(target, float)})]


def further_levels(results: Results) -> list[Level]:
    """Those beyond the paper that the tables give: ours, and those that the user asked for."""
    return [*sorted({LOW_LEVEL, *results.fprs} - {0.01})]


def further_columns(results: Results) -> dict[str, str]:
    """The heading of each metric beyond the paper, by its column in a CSV."""
    tprs = {level_column(level): level_name(level) for level in further_levels(results)}
    return tprs | {PARTIAL_AUC_COLUMN: "Partial AUC"}
