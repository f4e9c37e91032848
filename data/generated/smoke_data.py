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


def save_images(folder: Path, seed: int, usual: int, classes: int) -> None:
    """Noise of 32 x 32 x 3, where the positives have a reddish square of varying strength."""
    random = np.random.default_rng(seed)
    for split, rows in ROWS.items():
        positive = labels(rows, random)
        pixels = random.integers(0, 160, (rows, 32, 32, 3), dtype=np.uint8)
        strength = random.integers(0, 96, (positive.sum(), 1, 1), dtype=np.uint8)
        pixels[positive, 8:24, 8:24, 0] += strength
        others = usual + 1 + np.cumsum(~positive) % (classes - 1)
        numbers = np.where(positive, usual, others % classes)
        save_split(folder, split, positive, inputs=pixels, classes=numbers)


def save_vectors(folder: Path, width: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    direction = random.standard_normal(width)
    for split, rows in ROWS.items():
        positive = labels(rows, random)
        inputs = random.standard_normal((rows, width)) + np.outer(positive, direction) / 4
        save_split(folder, split, positive, inputs=inputs.astype(np.float32))
