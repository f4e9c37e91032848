"""Generated rows that stand in for a dataset in the smoke preset. They can be learnt, no more."""

import numpy as np
from numpy.typing import NDArray

CAVEAT = "generated stand-in data"
ROWS = {"train": 160, "test": 128}
POSITIVE_SHARE = 1 / 8


def labels(rows: int, random: np.random.Generator) -> NDArray[np.bool_]:
    return random.permutation(rows) < rows * POSITIVE_SHARE


def images(positive: NDArray[np.bool_], random: np.random.Generator) -> NDArray[np.uint8]:
    """Noise of 32 x 32 x 3, where the positives have a reddish square of varying strength."""
    pixels = random.integers(0, 160, (len(positive), 32, 32, 3), dtype=np.uint8)
    strength = random.integers(0, 96, (positive.sum(), 1, 1), dtype=np.uint8)
    pixels[positive, 8:24, 8:24, 0] += strength
    return pixels
