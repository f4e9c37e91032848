"""A column of numbers in any unit, with outliers and gaps, as inputs for a network."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

HUGE = 1e150  # its square is still finite
LARGEST_INPUT = 20.0
RAMP = 0.7


@dataclass(frozen=True)
class Scale:
    """The number with its tails compressed, a ramp over each quartile, and whether it is missing.

    The ramps let the network cut a column at a value, as a tree would.
    """

    centre: float
    spread: float
    knots: list[float]
    marks_missing: bool

    @classmethod
    def learn(cls, values: NDArray[Any]) -> Self:
        known = values[np.isfinite(values)].astype(np.float64).clip(-HUGE, HUGE)
        marks_missing = bool(np.isnan(values).any())
        if len(known) == 0:
            return cls(0.0, 1.0, [], marks_missing)
        low, centre, high = np.quantile(known, [0.16, 0.5, 0.84])
        spread = max(float((high - low) / 2 or known.std() or 1.0), 1 / HUGE)
        knots = np.unique(np.quantile(_compress(known, centre, spread), np.linspace(0, 1, 5)))
        return cls(float(centre), spread, knots.tolist() if len(knots) > 2 else [], marks_missing)

    @property
    def width(self) -> int:
        return max(len(self.knots), 1) + self.marks_missing

    def apply(self, values: NDArray[Any]) -> NDArray[np.float32]:
        missing = np.isnan(values)
        compressed = np.where(missing, 0.0, _compress(values, self.centre, self.spread))
        ramps = [np.interp(compressed, ends, (-RAMP, RAMP)) for ends in pairwise(self.knots)]
        marks = [missing] if self.marks_missing else []
        return np.stack([compressed, *ramps, *marks], axis=1, dtype=np.float32)


def _compress(values: NDArray[Any], centre: float, spread: float) -> NDArray[np.float64]:
    standard = (values.astype(np.float64).clip(-HUGE, HUGE) - centre) / spread
    return np.asarray(np.clip(2 * np.arcsinh(standard / 2), -LARGEST_INPUT, LARGEST_INPUT))
