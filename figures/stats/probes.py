"""The probes of a run, each of which compares one step's sampled threshold with the true one."""

from collections.abc import Sequence

import numpy as np

from dtp.metrics import Vector
from figures.results import Entry

ALGORITHMS = {
    "patmat_np": "Algorithm 1: no delayed sample",
    "deeptoppush": "Algorithm 2: DeepTopPush",
}
#: Where the probed runs of Figure 5 start, by their kind of record.
STARTS = {"tracking": "a new network", "trained_tracking": "a trained network"}


def probed(entries: Sequence[Entry], key: str) -> Vector:
    """One quantity at each probe where it is defined."""
    values = [probe.get(key) for entry in entries for probe in entry.facts.get("probes", [])]
    return np.array([value for value in values if value is not None], dtype=float)


def without_angle(entries: Sequence[Entry]) -> str:
    """A remark on the probes that a mean angle leaves out, or "" if there are none."""
    total = len(probed(entries, "is_true"))
    if not (missing := total - len(probed(entries, "angle"))):
        return ""
    return f" (leaving out {missing} of {total} probes, where a gradient is zero)"
