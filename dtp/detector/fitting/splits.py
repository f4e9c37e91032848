"""Which rows train, which choose among the trained, and which are held out from both."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.groups import Groups, Mask
from dtp.detector.neyman_pearson import negatives_needed
from dtp.sampling import Rows

Shares = tuple[float, float]  # of the negatives, and of the positives

HELD_OUT = 0.25
VALIDATION = 0.2  # of what is not held out
#: The share of the negatives that may go to the threshold, if that makes the promise possible.
MOST_HELD_OUT = 0.6


class Split(NamedTuple):
    train: Rows
    validation: Rows
    held_out: Rows  # its negatives set the threshold, and its positives measure the result


def split_for_threshold(
    positive: Mask,
    groups: Groups,
    fpr: float,
    delta: float,
    seed: int,
    times: NDArray[Any] | None = None,
    positive_share: float = HELD_OUT,
) -> Split:
    counted, needed = groups.counted(positive), negatives_needed(fpr, delta)
    least = max(needed / (counted & ~positive).sum(), HELD_OUT)
    # Unequal groups need more than the least. If no share is enough, half is held out.
    for share in [*np.arange(least, MOST_HELD_OUT, 0.05), 0.5]:
        shares = [(share, positive_share), (VALIDATION, VALIDATION)]
        held, validation, train = divide(positive, shares, seed, times, groups.together, counted)
        if groups.take(held[~positive[held]]).effective_size() >= needed:
            break
    return Split(train, validation, held)


def divide(
    positive: Mask,
    shares: Sequence[Shares],
    seed: int,
    times: NDArray[Any] | None = None,
    groups: NDArray[Any] | None = None,
    counted: Mask | bool = True,
) -> list[Rows]:
    """Parts that each take at least their shares of what is left, and then the rest.

    The first part has the latest times, or else is random. A group is never divided, and is as late
    as its first row. Too few groups leave a part short. The shares are of the `counted` rows.
    """
    unit = np.arange(len(positive)) if groups is None else np.unique(groups, return_inverse=True)[1]
    units = int(unit.max()) + 1
    classes = counted & ~positive, counted & positive
    counts = np.stack([np.bincount(unit[rows], minlength=units) for rows in classes])
    order = np.random.default_rng([seed, 3]).permutation(units)
    if times is None:
        queues = [order[(counts[1, order] > 0) == kind] for kind in (False, True)]
    else:
        start = np.full(units, np.inf)
        np.minimum.at(start, unit, times)
        queues = [order[np.argsort(-start[order], kind="stable")]]

    part = np.full(units, len(shares))
    for queue in queues:
        for number, share in enumerate(shares):
            # Each later part keeps a unit, but the first part's claim is stronger than theirs.
            spare = max(len(queue) - (len(shares) - number), min(len(queue) - 1, 1), 0)
            taken = min(_units_for(counts[:, queue], share), spare)
            part[queue[:taken]], queue = number, queue[taken:]
    return [np.flatnonzero(part[unit] == number) for number in range(len(shares) + 1)]


def _units_for(counts: NDArray[Any], shares: Shares) -> int:
    """How many units from the front hold these shares of both classes."""
    needed = 0
    for of_class, share in zip(counts, shares, strict=True):
        if rows := math.ceil(round(share * of_class.sum(), 6)):
            needed = max(needed, int(np.searchsorted(of_class.cumsum(), rows)) + 1)
    return needed
