"""Winograd's convolution (Lavin and Gray, 2016) as constant matrices, for either framework.

A 6 x 6 tile of the input gives (7 - kernel)² outputs from 36 products for each pair of channels,
where the direct way takes 144 for a 3 x 3 kernel and 100 for a 5 x 5 one:

    outputs = to_outputs @ Σ_channels (from_inputs @ tile) * (from_kernel @ kernel)
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TILE = 6
_POINTS = np.array([0.0, 1.0, -1.0, 2.0, -2.0])  # and infinity; small ones round the least
_LEAST_CHANNELS = 16  # with fewer, the transforms cost more than they save


@dataclass(frozen=True)
class Winograd:
    step: int  # outputs along a tile's side
    tiles: tuple[int, int]  # down and across
    pixels: NDArray[np.int64]  # of the padded image, by place in the tile and then by tile
    from_inputs: NDArray[np.float64]
    from_kernel: NDArray[np.float64]
    to_outputs: NDArray[np.float64]


def winograd(shape: tuple[int, ...], kernel: int, padding: int) -> Winograd | None:
    """For images of this (height, width, channels), or None where it does not pay or fit."""
    height, width, step = shape[0] + 2 * padding, shape[1] + 2 * padding, TILE + 1 - kernel
    if kernel not in (3, 5) or shape[2] < _LEAST_CHANNELS:
        return None
    if min(height, width) < TILE or (height - TILE) % step or (width - TILE) % step:
        return None
    numbered = np.arange(height * width).reshape(height, width)
    tiles = np.lib.stride_tricks.sliding_window_view(numbered, (TILE, TILE))[::step, ::step]
    pixels = tiles.transpose(2, 3, 0, 1)
    matrices = (np.kron(side, side).astype(np.float64) for side in one_axis(kernel))
    return Winograd(step, pixels.shape[2:], pixels.flatten(), *matrices)


def one_axis(kernel: int) -> tuple[NDArray[np.float64], ...]:
    """`from_inputs`, `from_kernel` and `to_outputs` for one row or column of a tile."""
    from_inputs = np.linalg.inv(_powers(TILE)).T
    from_inputs[np.abs(from_inputs) < 1e-12] = 0  # what the inversion's rounding left
    return from_inputs, _powers(kernel), _powers(TILE + 1 - kernel).T


def _powers(count: int) -> NDArray[Any]:
    """Evaluates a polynomial with this many coefficients at each point."""
    return np.vstack([np.vander(_POINTS, count, increasing=True), np.eye(count)[-1]])
