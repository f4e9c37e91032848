"""Summaries of the values at one place, which stay small however many documents pass."""

from collections import Counter
from typing import Any

import numpy as np

from dtp.hmil.schema import Leaf, Vector
from dtp.hmil.values import Value, canonical, compressed

COUNTED_VALUES = 10_000
CATEGORY_DOCUMENTS = 5
MAX_CATEGORIES = 1_000
SAMPLED_NUMBERS = 2_000
KNOTS = 17

VECTOR_LENGTHS = range(2, 10_001)
TRACKED_LENGTHS = 8
VECTOR_SHARE = 0.95
VECTOR_EVIDENCE = 20  # numbers in all


class Scalars:
    def __init__(self) -> None:
        self._documents: Counter[Value] = Counter()
        self._extremes: list[float] = []
        self._sample: list[float] = []  # every `_stride`-th number
        self._stride, self._to_skip = 1, 0

    def add(self, values: set[Value], documents: int = 1) -> None:
        """Count the distinct values of a document, or of several alike."""
        self._documents.update(values if documents == 1 else dict.fromkeys(values, documents))
        if numbers := sorted(value for value in values if isinstance(value, float)):
            self._sample += numbers[self._to_skip :: self._stride]
            self._to_skip = (self._to_skip - len(numbers)) % self._stride
            self._extremes += numbers[0], numbers[-1]
        self._shrink()

    def merge(self, other: "Scalars") -> None:
        self._documents.update(other._documents)
        self._sample += other._sample[:: max(1, self._stride // other._stride)]
        self._extremes += other._extremes
        self._shrink()

    def leaf(self) -> Leaf | None:
        if not self._documents:
            return None
        common = self._commonest(MAX_CATEGORIES)
        categories = [value for value, count in common if count >= CATEGORY_DOCUMENTS]
        if not self._extremes:
            return Leaf(categories, [])
        shares = np.linspace(0, 1, KNOTS)
        knots = np.quantile(self._sample + self._extremes, shares, method="lower")
        return Leaf(categories, np.unique(knots).tolist())

    def _commonest(self, count: int) -> list[tuple[Value, int]]:
        # Ties go by value, since the order of a set changes with the process's hash seed.
        return sorted(self._documents.items(), key=lambda pair: (-pair[1], repr(pair[0])))[:count]

    def _shrink(self) -> None:
        if len(self._documents) > 2 * COUNTED_VALUES:
            self._documents = Counter(dict(self._commonest(COUNTED_VALUES // 2)))
        while len(self._sample) > 2 * SAMPLED_NUMBERS:
            self._sample, self._stride = self._sample[::2], 2 * self._stride
        if len(self._extremes) > 2:
            self._extremes = [min(self._extremes), max(self._extremes)]


class Lists:
    """Finds out whether nearly all lists are numbers of one length, and so an ordered vector."""

    def __init__(self) -> None:
        self._count = 0
        self._numeric: Counter[int] = Counter()  # by length
        self._moments: dict[int, Any] = {}  # by length: each component's count, sum and squares

    def add(self, items: list[Any]) -> None:
        self._count += 1
        length = len(items)
        if length not in VECTOR_LENGTHS or not self._tracks(length):
            return
        if self._count > 100 and self._numeric.total() < self._count / 2:
            return  # plainly a bag
        vector = compressed(items)
        known = ~np.isnan(vector)
        if known.any() and all(_is_gap(items[i]) for i in np.flatnonzero(~known)):
            vector[~known] = 0
            self._include(length, 1, np.array([known, vector, vector**2]))

    def merge(self, other: "Lists") -> None:
        self._count += other._count
        for length, moments in sorted(other._moments.items()):
            if self._tracks(length):
                self._include(length, other._numeric[length], moments)

    def vector(self) -> Vector | None:
        for length, count in self._numeric.most_common(1):
            # A few short bags of numbers may have one length by chance.
            if count >= max(2, VECTOR_EVIDENCE / length, VECTOR_SHARE * self._count):
                known, total, squares = self._moments[length]
                mean = total / np.maximum(known, 1)
                deviation = np.sqrt(np.maximum(squares / np.maximum(known, 1) - mean**2, 0))
                constant = deviation <= 1e-6 * np.abs(mean)
                # In float32, so that the order of summing leaves no trace.
                rounded = np.array([mean, np.where(constant, 1, deviation.clip(1e-30))], np.float32)
                return Vector(*rounded.tolist())
        return None

    def _tracks(self, length: int) -> bool:
        return length in self._moments or len(self._moments) < TRACKED_LENGTHS

    def _include(self, length: int, count: int, moments: Any) -> None:
        self._numeric[length] += count
        self._moments[length] = self._moments.get(length, 0) + moments


def _is_gap(item: Any) -> bool:
    gaps = ("", "null", "NaN", "Infinity", "-Infinity")
    return not isinstance(item, list | dict) and canonical(item) in gaps
