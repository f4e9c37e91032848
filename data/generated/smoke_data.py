"""Generated rows that stand in for a dataset in the smoke preset. They can be learnt, no more."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data.prepared import save_split

CAVEAT = "generated stand-in data"
ROWS = {"train": 160, "test": 128}
POSITIVE_SHARE = 1 / 8


def labels(rows: int, random: np.random.Generator) -> NDArray[np.bool_]:
    return random.permutation(rows) < rows * POSITIVE_SHARE


def save_images(folder: Path, seed: int) -> None:
    """Noise of 32 x 32 x 3, where the positives have a reddish square of varying strength."""
    random = np.random.default_rng(seed)
    for split, rows in ROWS.items():
        positive = labels(rows, random)
        pixels = random.integers(0, 160, (rows, 32, 32, 3), dtype=np.uint8)
        strength = random.integers(0, 96, (positive.sum(), 1, 1), dtype=np.uint8)
        pixels[positive, 8:24, 8:24, 0] += strength
        save_split(folder, split, positive, inputs=pixels)
