"""A convolution, and any ReLU and pooling after it: the compiled block, or else torch's own."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d

from dtp.layers import Layer
from dtp.trainer.fused.block import POOL, Block, fused_block, suits_threads


class FastConvolution(nn.Conv2d):
    def __init__(
        self, layer: Layer, shape: tuple[int, ...], pool: int | None, layout: torch.memory_format
    ) -> None:
        """With a `pool`, it is also a ReLU and a max-pooling of that size."""
        kernel, margin = layer["kernel"], layer["padding"]
        super().__init__(shape[2], layer["channels"], kernel, padding=margin)
        self._sizes = shape, layer["channels"], kernel, margin
        self._pool, self._layout = pool, layout

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        assert bias is not None
        if block := self.compiled_block():
            return block(x, weight, bias)
        y = conv2d(self._laid_out(x), weight, padding=self.padding)
        y = max_pool2d(y, self._pool) if self._pool else y
        y = y + bias[:, None, None].to(y.dtype)  # the bias last, on fewer values
        return y.relu() if self._pool else y

    def _laid_out(self, x: Tensor) -> Tensor:
        """`vmap` refuses `contiguous`, which with one channel would also leave torch to guess."""
        if self._layout != torch.channels_last:
            return x.flatten(1).view(x.shape)
        x = x.movedim(1, -1)
        return x.flatten(1).view(x.shape).movedim(-1, 1)

    def compiled_block(self) -> Block | None:
        """The block, if it runs under the present autocast and number of threads."""
        weight = self.weight
        usable = weight.is_cpu and suits_threads() and not torch.is_autocast_enabled("cpu")
        return fused_block(*self._sizes, weight.dtype) if usable and self._pool == POOL else None
