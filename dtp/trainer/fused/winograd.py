"""Winograd's convolution (Lavin and Gray, 2016) as constant matrices, for winograd.h.

A tile of the input gives 4 x 4 outputs from one product for each of its pixels and each pair of
channels. That is 36 in place of 144 for a 3 x 3 kernel, and 64 in place of 400 for a 5 x 5 one:

    outputs = to_outputs @ Σ_channels (from_inputs @ tile) * (from_kernel @ kernel)
"""

import numpy as np
from numpy.typing import NDArray

_STEP = 4  # outputs along a tile's side
_POINTS = np.array([0, 1, -1, 2, -2, 0.5, -0.5])  # and infinity; these round the least
_LEAST_CHANNELS = 16  # with fewer, the transforms cost more than they save


def winograd_macros(shape: tuple[int, ...], kernel: int, margin: int) -> dict[str, object]:
    """For images of this (height, width, channels). None where it does not pay or fit."""
    sides = [side + 2 * margin - kernel + 1 for side in shape[:2]]
    if kernel not in (3, 5) or shape[2] < _LEAST_CHANNELS or any(side % _STEP for side in sides):
        return {}
    tile = _STEP + kernel - 1
    from_inputs = np.linalg.inv(_powers(tile, tile)).T
    from_inputs[np.abs(from_inputs) < 1e-12] = 0  # what the inversion's rounding left
    matrices = {
        "FROM_INPUTS": from_inputs,
        "FROM_KERNEL": _powers(tile, kernel),
        "TO_OUTPUTS": _powers(tile, _STEP).T,
    }
    return {"STEP": _STEP} | {name: ",".join(map(str, m.flat)) for name, m in matrices.items()}


def _powers(tile: int, count: int) -> NDArray[np.float64]:
    """Evaluates a polynomial with this many coefficients at each of a tile's points."""
    return np.vstack([np.vander(_POINTS[: tile - 1], count, increasing=True), np.eye(count)[-1]])
