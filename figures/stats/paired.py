"""The lead of one method over another in tpr, paired by seed and by test row."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figures.results import Entry
from figures.stats import bootstrap, scores
from figures.stats.intervals import Interval, percentile_interval
from figures.stats.scores import Level

RESAMPLES = 4_000

Pairs = Sequence[tuple[Entry, Entry]]


class PairedRuns:
    """Runs on one test set. One that broke counts as 0: leaving it out would flatter its method."""

    def __init__(self, entries: Sequence[Entry], levels: Sequence[Level]) -> None:
        self._made = [entry for entry in entries if entry.record]
        self._healthy = [entry for entry in self._made if entry.status == "ok"]
        self._curves = {entry.record: scores.curve(entry) for entry in self._healthy}
        self.positives = 0
        self.allowed: dict[Level, int] = {}  # the false positives, at each measurable level
        if self._healthy:
            self.positives, negatives = scores.class_sizes(self._healthy[0])
            counts = {at: scores.false_positives(negatives, at) for at in levels}
            self.allowed = {level: count for level, count in counts.items() if count}
        for entry in self._healthy:
            if not np.array_equal(entry.arrays["labels"], self._healthy[0].arrays["labels"]):
                raise ValueError(
                    f"{entry.record} and {self._healthy[0].record} name the same data, but were "
                    "scored on different test rows; one of them is damaged, so make it again"
                )

    def pairs(self, one: str, other: str) -> Pairs:
        ones, others = ({e.seed: e for e in self._made if e.method == m} for m in (one, other))
        if other == "pretrained" and others:  # it is not trained, so it is the same for every seed
            others = dict.fromkeys(ones, next(iter(others.values())))
        return [(ones[seed], others[seed]) for seed in sorted(ones.keys() & others.keys())]

    def leads(self, pairs: Pairs, level: Level) -> list[float]:
        def tpr(entry: Entry) -> float:
            curve = self._curves.get(entry.record)
            return 0.0 if curve is None else float(curve[self.allowed[level]])

        return [tpr(one) - tpr(other) for one, other in pairs]

    def on_other_test_sets(self, pairs: Pairs, level: Level, confidence: float) -> Interval:
        """The interval of the mean lead, when both the test rows and the seeds are drawn anew."""

        def tprs(entry: Entry) -> NDArray[Any]:
            return self._resampled.get((entry.record, level), np.zeros(RESAMPLES))

        by_rows = np.mean([tprs(one) - tprs(other) for one, other in pairs], axis=0)
        leads = np.array(self.leads(pairs, level))
        by_seeds = bootstrap.resample_seeds(leads, RESAMPLES, np.random.default_rng(1))
        return percentile_interval((by_rows + by_seeds).clip(-1, 1), confidence)

    @cached_property
    def _resampled(self) -> dict[tuple[object, Level], NDArray[Any]]:
        labels = self._healthy[0].arrays["labels"]
        resampled = bootstrap.resample_rows(
            labels == labels.max(),
            [entry.arrays["scores"] for entry in self._healthy],
            list(self.allowed.values()),
            RESAMPLES,
            np.random.default_rng(0),
        )
        return {
            (entry.record, level): tprs
            for entry, by_level in zip(self._healthy, resampled, strict=True)
            for level, tprs in zip(self.allowed, by_level, strict=True)
        }
