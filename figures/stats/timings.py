"""The timed rounds of a method's step, and the ratio of two methods' times."""

import numpy as np

from figures.render.wording import hardware
from figures.results import Entry
from figures.stats.intervals import Estimate

VARIANTS = {"paper": "Plain step", "ours": "As we run it"}
_RESAMPLES = 2_000


def rounds(entry: Entry, variant: str, batch_size: int | None = None) -> list[float]:
    """The seconds per step in each round, if the entry has any of this variant."""
    for found in entry.facts.get("measurements", []):
        if found["variant"] == variant and batch_size in (None, found["batch_size"]):
            return list(found["seconds_per_step"])
    return []


def same_machine(one: Entry, other: Entry) -> bool:
    """Times from different hardware have no meaningful ratio."""
    return bool(one.record and other.record) and hardware(one.facts) == hardware(other.facts)


def time_ratio(above: list[list[float]], below: list[list[float]]) -> Estimate:
    """The product of the medians `above`, over that of those `below`.

    Methods are timed in turns, so a slow spell of the machine hits the same round of each. The
    error comes from a bootstrap that draws the same rounds of all, in which such spells cancel.
    """
    fewest = min(map(len, above + below))
    places = np.random.default_rng(0).random((_RESAMPLES, fewest))
    value, resampled = 1.0, np.zeros(_RESAMPLES)
    for power, timings in (1, above), (-1, below):
        for seconds in timings:
            value *= float(np.median(seconds)) ** power
            resampled += power * np.median(np.log(seconds)[(places * len(seconds)).astype(int)], 1)
    return Estimate(value, float(resampled.std()), fewest - 1, is_ratio=True)
