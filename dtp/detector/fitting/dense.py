"""The network for rows of numbers, and its scores. Scoring needs no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.records.records import Arrays

LAYERS: list[dict[str, Any]] = [
    {"layer": "dense", "units": 64},
    {"layer": "relu"},
    {"layer": "dense", "units": 32},
    {"layer": "relu"},
    {"layer": "dense", "units": 1},
]
BLOCK_ROWS = 4096


def dense_scores(weights: Arrays, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
    """Apply dense layers with ReLUs between them.

    In float32 a row's score would depend on the rows beside it, through the order of the sums.
    Computed in float64 and then rounded, it does not.
    """
    positions = sorted({int(name.split(".")[0]) for name in weights})
    scores = np.empty(len(inputs), np.float32)
    for start in range(0, len(inputs), BLOCK_ROWS):
        values = inputs[start : start + BLOCK_ROWS].astype(np.float64)
        for position in positions:
            values = values if position == positions[0] else np.maximum(values, 0)
            values = values @ weights[f"{position}.weight"].T + weights[f"{position}.bias"]
        scores[start : start + BLOCK_ROWS] = values[:, 0]
    return scores
