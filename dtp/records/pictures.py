"""The images of a run's highest test negatives, which lie beside its record."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.records.files import DamagedError, atomic
from dtp.records.records import Arrays

PICTURES, FORMAT = "top_negatives.npz", 1


def highest_negatives(run: Arrays, count: int) -> NDArray[np.intp]:
    """Their rows, from the top, given the run's `scores` and `labels`."""
    negatives = np.flatnonzero(run["labels"] != run["labels"].max())
    return negatives[np.argsort(-run["scores"][negatives], kind="stable")[:count]]


def write_pictures(path: Path, images: NDArray[Any], runs: Sequence[Arrays], count: int) -> None:
    rows = np.unique([highest_negatives(run, count) for run in runs])
    with atomic(path) as temporary:
        np.savez_compressed(temporary, format=FORMAT, rows=rows, images=images[rows])


def read_pictures(path: Path) -> dict[int, NDArray[Any]]:
    """By their row in the test set."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(zip(arrays["rows"].tolist(), arrays["images"], strict=True))
    except Exception as error:  # zipfile, zlib and NumPy each have their own
        raise DamagedError(f"{path} is damaged ({error}); restore it or delete it") from None
