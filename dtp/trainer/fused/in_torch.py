"""The compiled block as a torch operation."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from dtp.trainer.fused.block import Array, Block


def apply_block(block: Block, images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """With torch's order of dimensions: channels second."""
    return _Fused.apply(block, images, weight, bias)  # type: ignore[no-any-return, no-untyped-call]


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, block: Block, images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        values, corners = map(_to_torch, block.forward(*map(_to_numpy, (images, weight, bias))))
        context.block = block
        context.save_for_backward(images, weight, values, corners)
        return values

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        images, weight, *outputs = map(_to_numpy, (*context.saved_tensors, gradient))
        found = context.block.backward(images, weight, outputs, context.needs_input_grad[1])
        to_weight, to_bias, *to_images = map(_to_torch, found)
        return None, to_images[0] if to_images else None, to_weight, to_bias


def _to_numpy(tensor: Tensor) -> Array:
    array = tensor.detach().numpy()
    return array.transpose(0, 2, 3, 1) if array.ndim == 4 else array


def _to_torch(array: Array) -> Tensor:
    return torch.from_numpy(array.transpose(0, 3, 1, 2) if array.ndim == 4 else array)
