"""Holm's correction, which bounds the chance of any false rejection in a family of tests."""

from collections.abc import Sequence
from typing import NamedTuple


class Corrected(NamedTuple):
    p_value: float  # the test rejects if this is below alpha
    level: float  # that of the interval which leaves out the tested value exactly if it does


def holm(p_values: Sequence[float], family: int, alpha: float) -> list[Corrected]:
    """The tests of the family that are not among `p_values` count as p = 1."""
    corrected, highest, rejected = {}, 0.0, 0
    for step, test in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = min(1.0, max(highest, (family - step) * p_values[test]))
        corrected[test] = Corrected(highest, 1 - alpha / (family - rejected))
        rejected += highest < alpha
    return [corrected[test] for test in range(len(p_values))]
