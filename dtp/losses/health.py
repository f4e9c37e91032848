"""The two ways in which training fails without an error: divergence and collapse."""

import numpy as np
from numpy.typing import ArrayLike

# The surrogates ask for a margin of 1, so scores within a thousandth of it separate nothing.
COLLAPSED_SPREAD = 1e-3


class CollapseWarning(UserWarning):
    """The network gives every sample nearly the same score."""


def diagnose(scores: ArrayLike) -> str:
    """`diverged`, `collapsed` or `ok`."""
    values = np.asarray(scores, dtype=np.float64)
    if not np.isfinite(values).all():
        return "diverged"
    return "collapsed" if np.ptp(values) < COLLAPSED_SPREAD else "ok"
