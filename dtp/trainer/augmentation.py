"""Flips and shifts of training images.

A row number's high bits name the view of its image. So whatever handles row numbers, such as the
delayed sample or a second pass over the threshold sample, meets the very same pixels again.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from dtp.sampling import Rows
from dtp.trainer.recipe import Recipe

ROW_BITS = 32


def without_views(rows: Tensor) -> Tensor:
    return rows.bitwise_and(2**ROW_BITS - 1)


class Augmentation:
    """Fetches views of (height, width, channels) images. A plain row number gives the original."""

    def __init__(
        self, fetch: Callable[[Tensor], Tensor], recipe: Recipe, device: torch.device
    ) -> None:
        self._fetch, self._seed = fetch, recipe.seed
        example = fetch(torch.zeros(1, dtype=torch.int64, device=device))
        if not isinstance(example, Tensor) or example.ndim != 4:
            raise ValueError("flip and shift are for images; give this dataset flip=false shift=0")
        height, width = example.shape[1:3]
        if recipe.shift >= min(height, width):
            raise ValueError(
                f"shift={recipe.shift} moves an image of {height} x {width} pixels out of its "
                "frame; try 1 or 2"
            )
        self._sources = _pixel_sources(height, width, recipe.shift, recipe.flip).to(device)

    def draw(self, batches: Rows, steps_done: int) -> Rows:
        """Give each row a random view, which depends only on the seed and the position."""
        random = np.random.default_rng([self._seed, 3, steps_done])
        return batches | random.integers(len(self._sources), size=batches.shape) << ROW_BITS

    def fetch(self, rows: Tensor) -> Tensor:
        images = self._fetch(without_views(rows))
        pixels = pad(images.flatten(1, 2), (0, 0, 1, 0))
        sources = self._sources.index_select(0, rows >> ROW_BITS)
        return pixels.gather(1, sources[..., None].expand(-1, -1, images.shape[3])).view_as(images)


def _pixel_sources(height: int, width: int, shift: int, flip: bool) -> Tensor:
    """For each view, the pixel that each of its pixels shows, counted from 1; 0 is black."""
    framed = pad(torch.arange(1, 1 + height * width).view(height, width), (shift,) * 4)
    starts = sorted(range(2 * shift + 1), key=lambda start: abs(start - shift))
    views = torch.stack([framed[y : y + height, x : x + width] for y in starts for x in starts])
    return (torch.cat([views, views.flip(2)]) if flip else views).flatten(1)
