"""A convolution, and any ReLU and pooling after it, with less work.

On a CPU it is the compiled block of this package. Failing that, it is Winograd's convolution where
that fits, on images that lie in memory as (height, width, sample, channel): a pixel of the whole
batch is then one run, which is quick to gather and to pool. Anywhere else it is torch's own.
"""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d, pad

from dtp.layers import Layer
from dtp.trainer.fused.block import POOL, Block, fused_block, suits_threads
from dtp.trainer.fused.in_torch import apply_block
from dtp.trainer.fused.winograd import TILE, winograd


class FastConvolution(nn.Conv2d):
    def __init__(
        self, layer: Layer, shape: tuple[int, ...], pool: int | None, layout: torch.memory_format
    ) -> None:
        """With a `pool`, it is also a ReLU and a max-pooling of that size."""
        kernel, margin = layer["kernel"], layer["padding"]
        super().__init__(shape[2], layer["channels"], kernel, padding=margin)
        self._shape, self._margin, self._pool, self._layout = shape, margin, pool, layout
        self._plan = winograd(shape, kernel, margin)
        self.held_kernel: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        if not torch.is_autocast_enabled("cpu") and (block := self.compiled_block()):
            return apply_block(block, x, self.weight, self.bias)
        y = self._convolve_and_pool(x, self._pool or 1)
        y = y + self.bias[:, None, None].to(y.dtype)  # the bias last, on fewer values
        return y.relu() if self._pool else y

    def compiled_block(self) -> Block | None:
        if (
            self._pool != POOL
            or not self.weight.is_cpu
            or not suits_threads(torch.get_num_threads())
        ):
            return None
        dtype = str(self.weight.dtype).removeprefix("torch.")
        return fused_block(self._shape, self.out_channels, self.kernel_size[0], self._margin, dtype)

    def transformed_kernel(self) -> Tensor | None:
        if self._plan is None or not self.weight.is_cpu or self.compiled_block():
            return None
        taps = self.weight.permute(2, 3, 1, 0).reshape(-1, self.in_channels * self.out_channels)
        kernel = torch.from_numpy(self._plan.from_kernel).to(taps.dtype) @ taps
        return kernel.view(TILE**2, self.in_channels, self.out_channels)

    def path(self) -> str:
        """Which code convolves, under the present autocast and number of threads."""
        if not torch.is_autocast_enabled("cpu") and self.compiled_block():
            return "compiled"
        return "winograd" if self._uses_winograd() else "direct"

    def _uses_winograd(self) -> bool:
        # On a GPU cuDNN chooses for itself, and Winograd's sums would magnify bfloat16's rounding.
        return bool(self._plan) and self.weight.is_cpu and not torch.is_autocast_enabled("cpu")

    def _convolve_and_pool(self, x: Tensor, pool: int) -> Tensor:
        if not self._uses_winograd():
            # With one channel both layouts look alike, and `contiguous` would leave torch to guess.
            lay_out = x.clone if self.in_channels == 1 else x.contiguous
            x = lay_out(memory_format=self._layout)
            return max_pool2d(conv2d(x, self.weight, padding=self._margin), pool)
        by_pixel = x.permute(2, 3, 0, 1).contiguous()
        if self._margin:
            by_pixel = pad(by_pixel, (0, 0, 0, 0, *(self._margin,) * 4))
        y = self._winograd(by_pixel)
        return torch.unflatten(_max_pool(y, pool), 2, (len(x), -1)).permute(2, 3, 0, 1)

    def _winograd(self, by_pixel: Tensor) -> Tensor:
        plan = self._plan
        kernel = self.transformed_kernel() if self.held_kernel is None else self.held_kernel
        assert plan is not None and kernel is not None
        tiles = by_pixel.flatten(0, 1).flatten(1).index_select(0, torch.from_numpy(plan.pixels))
        tiles = torch.from_numpy(plan.from_inputs).to(tiles.dtype) @ tiles.view(TILE**2, -1)
        products = torch.bmm(tiles.view(TILE**2, -1, self.in_channels), kernel)
        y = torch.from_numpy(plan.to_outputs).to(tiles.dtype) @ products.flatten(1)
        y = y.view(plan.step, plan.step, *plan.tiles, -1).permute(2, 0, 3, 1, 4)
        return y.reshape(plan.tiles[0] * plan.step, plan.tiles[1] * plan.step, -1)


def _max_pool(y: Tensor, size: int) -> Tensor:
    """Of (height, width, anything)."""
    if y.requires_grad or y.shape[0] % size or y.shape[1] % size:
        return max_pool2d(y[None].permute(0, 3, 1, 2), size).permute(0, 2, 3, 1).squeeze(0)
    # `max_pool2d` also finds where each maximum lies, which only a gradient needs.
    y = reduce(torch.maximum, [y[i::size] for i in range(size)])
    return reduce(torch.maximum, [y[:, i::size] for i in range(size)])
