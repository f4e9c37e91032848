"""Which rows train, which choose among the trained, and which are held out from both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.copies import counted_once
from dtp.detector.neyman_pearson import negatives_needed
from dtp.sampling import Rows

Mask = NDArray[np.bool_]
Shares = tuple[float, float]  # of the negatives, and of the positives

HELD_OUT = 0.25
VALIDATION = 0.2  # of what is not held out
#: The share of the negatives that may go to the threshold, if that makes the promise possible.
MOST_HELD_OUT = 0.6


@dataclass(frozen=True)
class Split:
    train: Rows
    validation: Rows  # without the later copies of a row
    held_out: Rows  # its negatives set the threshold, and its positives measure the result


def split_for_threshold(
    positive: Mask,
    fpr: float,
    delta: float,
    seed: int,
    *,
    times: NDArray[Any] | None = None,
    groups: NDArray[Any] | None = None,
    copies: Rows | None = None,
    hold_out_positives: bool = True,
) -> Split:
    once = np.ones(len(positive), bool) if copies is None else counted_once(copies, positive)
    wanted = negatives_needed(fpr, delta) / (once & ~positive).sum()
    share = max(wanted, HELD_OUT) if wanted <= MOST_HELD_OUT else 0.5
    held_out = (share, HELD_OUT if hold_out_positives else 0.0)
    shares = [held_out, (VALIDATION, VALIDATION)]
    held, validation, train = divide(positive, shares, seed, times, groups, copies)
    return Split(train, validation[once[validation]], held)


def divide(
    positive: Mask,
    shares: Sequence[Shares],
    seed: int,
    times: NDArray[Any] | None = None,
    groups: NDArray[Any] | None = None,
    copies: Rows | None = None,
) -> list[Rows]:
    """Parts that each take at least their shares of what is left, and then the rest.

    The first part has the latest times, or else is random. A group, or without groups a moment, is
    never divided; a group is as late as its first row. Too few of them leave a part short.
    Copies, which have the same group and time, stay together and count as one row.
    """
    copies = np.arange(len(positive)) if copies is None else copies
    together = next(each for each in (groups, times, copies) if each is not None)
    unit = np.unique(together, return_inverse=True)[1]
    units, once = int(unit.max()) + 1, counted_once(copies, positive)
    counts = np.stack(
        [np.bincount(unit[once & of], minlength=units) for of in (~positive, positive)]
    )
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
