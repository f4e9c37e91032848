"""How each method stands among the others, over all datasets, by the partial AUC up to 1%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, mean, median

import numpy as np

from figures.render.wording import hardware
from figures.results import Entry, Results
from figures.stats import scores
from figures.stats.intervals import Interval, mean_of
from figures.tables.timing import measurement, same_machine

LEVEL = 0.95
METRICS = {scores.PARTIAL_AUC_COLUMN: "Partial AUC"} | {
    scores.level_column(level): scores.level_name(level) for level in scores.PAPER_LEVELS
}


@dataclass(frozen=True)
class Cell:
    """One method's finished runs on one dataset. A failed run counts as what it scored."""

    entries: Sequence[Entry]
    values: dict[str, list[float]]  # by a key of METRICS, then by seed
    failed: int

    @property
    def merits(self) -> list[float]:
        return self.values[scores.PARTIAL_AUC_COLUMN]

    def interval(self, metric: str) -> Interval | None:
        values = self.values[metric]
        return mean_of(values, limits=(0, 1)).interval(LEVEL) if len(values) > 1 else None


@dataclass(frozen=True)
class Standing:
    method: str
    cells: dict[str, Cell]  # by dataset
    mean_rank: float | None  # None for a reference, which trains no network, and without rivals
    beats_baseline: float | None
    step_cost: float | None  # over BaseLine's

    @property
    def runs(self) -> list[Entry]:
        return [entry for cell in self.cells.values() for entry in cell.entries]

    @property
    def failed(self) -> int:
        return sum(cell.failed for cell in self.cells.values())


def standings(results: Results) -> list[Standing]:
    """The best first. A dataset with too few negatives for the partial AUC is left out."""
    cells: dict[str, dict[str, Cell]] = {}
    for dataset in results.datasets_in(results.of("run")):
        made = [entry for entry in results.of("run", dataset) if entry.record]
        scored = next(filter(scores.is_scored, made), None)
        if scored and scores.partial_auc(scored) is not None:
            for seeds in scores.by_method(results, made):
                cells.setdefault(seeds.method, {})[dataset] = _cell(seeds.entries)
    found = [_standing(results, method, cells) for method in cells]
    return sorted(found, key=lambda standing: standing.mean_rank or math.inf)


def has_failed(entry: Entry) -> bool:
    """Whether it diverged or collapsed, or ranks no better than chance, overall or at the top."""
    if entry.status != "ok":
        return True
    positives, negatives = scores.class_sizes(entry)
    chance_error = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    near_chance = scores.auc(entry) < 0.5 + 3 * chance_error
    return near_chance or (scores.partial_auc(entry) or 0) <= scores.PARTIAL_AUC_FPR / 2


def _cell(entries: Sequence[Entry]) -> Cell:
    def measured(entry: Entry) -> list[float]:
        if not scores.is_scored(entry):
            return [0.0] * len(METRICS)
        curve = scores.curve(entry)
        found = scores.partial_auc(entry), *(scores.tpr(curve, at) for at in scores.PAPER_LEVELS)
        return [value or 0.0 for value in found]

    values = dict(zip(METRICS, np.transpose([*map(measured, entries)]).tolist(), strict=True))
    return Cell(entries, values, sum(map(has_failed, entries)))


def _standing(results: Results, method: str, cells: dict[str, dict[str, Cell]]) -> Standing:
    ranks, chances, costs = [], [], []
    for dataset, cell in cells[method].items():
        if _trains(cell):
            rivals = [own[dataset] for own in cells.values() if dataset in own]
            means = [mean(rival.merits) for rival in rivals if _trains(rival)]
            if len(means) > 1:  # to be first of one is no merit
                ranks.append(0.5 + len(means) * _chance_above(means, [mean(cell.merits)]))
        if base := cells.get("baseline", {}).get(dataset):
            chances += [_chance_above(cell.merits, base.merits)] * (method != "baseline")
            costs += _step_cost(results, cell.entries, base.entries)
    return Standing(
        method,
        cells[method],
        mean(ranks) if ranks else None,
        mean(chances) if chances else None,
        geometric_mean(costs) if costs else None,
    )


def _trains(cell: Cell) -> bool:
    return bool(cell.entries[0].facts.get("timings", True))


def _chance_above(ones: Sequence[float], others: Sequence[float]) -> float:
    """That one of the first lies above one of the second. A tie counts half."""
    return float(np.sign(np.subtract.outer(ones, others).round(12)).mean() + 1) / 2


def _step_cost(results: Results, runs: Sequence[Entry], base: Sequence[Entry]) -> list[float]:
    """The ratio of their steps' times: from timing jobs, or else from runs on the same hardware."""
    timed = [e for own in (runs, base) for e in results.of("timing", own[0].dataset, own[0].method)]
    rounds = [measurement(entry, "ours").get("seconds_per_step", []) for entry in timed]
    if len(timed) == 2 and all(rounds) and same_machine(*timed):
        return [median(rounds[0]) / median(rounds[1])]
    ours, theirs = _step_times(runs), _step_times(base)
    ratios = [median(ours[name]) / median(theirs[name]) for name in ours if name in theirs]
    return [geometric_mean(ratios)] if ratios else []


def _step_times(runs: Sequence[Entry]) -> dict[str, list[float]]:
    """By hardware, and up to a factor that all runs on a dataset share."""
    times: dict[str, list[float]] = {}
    for entry in runs:
        if timings := entry.facts.get("timings"):
            # An epoch's steps are in inverse proportion to the batch size.
            step = timings["seconds_per_epoch"] * entry.facts["settings"].get("batch_size", 1)
            times.setdefault(hardware(entry.facts), []).append(step)
    return times
