"""The compiled block as a torch operation."""

import ctypes
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from dtp.trainer.fused.compiler import compiled
from dtp.trainer.fused.winograd import winograd_macros

POOL = 2
#: The block has one thread. With more than these, torch's own products make better use of them.
MOST_THREADS = 2
_C_TYPES = {torch.float32: ("float", "int32_t"), torch.float64: ("double", "int64_t")}
_LAYOUT = torch.channels_last
_LIBRARIES: dict[int, ctypes.CDLL] = {}


@dataclass(frozen=True)
class Block:
    """Its shapes have torch's order of dimensions, and leave out that of the samples."""

    library: ctypes.CDLL
    dtype: torch.dtype
    image_shape: tuple[int, ...]
    weight_shape: tuple[int, ...]
    pooled_shape: tuple[int, ...]

    def __call__(self, images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        given = [
            self._laid_out(images, (len(images), *self.image_shape), _LAYOUT),
            self._laid_out(weight, self.weight_shape, _LAYOUT),
            self._laid_out(bias, self.weight_shape[:1], torch.contiguous_format),
        ]
        return _Fused.apply(self, *given)  # type: ignore[no-any-return, no-untyped-call]

    def _laid_out(self, part: Tensor, shape: tuple[int, ...], layout: Any) -> Tensor:
        if part.shape != shape:  # C would read past its end
            found = tuple(part.shape)
            raise ValueError(f"the convolution was built for shape {shape}, but got {found}")
        if part.dtype != self.dtype or not part.is_cpu:
            part = part.to("cpu", self.dtype)
        return part.contiguous(memory_format=layout)

    def _call(self, name: str, *tensors: Tensor) -> None:
        _LIBRARIES[id(self.library)] = self.library
        torch.ops.dtp.convolve.default(id(self.library), name, tensors)


def _convolve(library: int, name: str, tensors: list[Tensor]) -> None:
    pointers = [ctypes.c_void_p(part.data_ptr()) for part in tensors]
    if getattr(_LIBRARIES[library], name)(ctypes.c_long(len(tensors[0])), *pointers):
        raise MemoryError("the convolution has run out of memory")


# As an operation of torch's, the call appears in a trace of the step.
torch.library.define("dtp::convolve", "(int library, str name, Tensor(a!)[] tensors) -> ()")
torch.library.impl("dtp::convolve", "cpu", _convolve)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, block: Block, images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        shape = (len(images), *block.pooled_shape)
        values = torch.empty(shape, dtype=block.dtype, device="cpu", memory_format=_LAYOUT)
        corners = torch.empty_like(values, dtype=torch.int8)
        block._call("forward", images, weight, bias, values, corners)
        context.block = block
        context.save_for_backward(images, weight, bias, corners)
        return values

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        block = context.block
        images, weight, bias, corners = context.saved_tensors
        given = images, corners, gradient.contiguous(memory_format=_LAYOUT)
        found = torch.empty_like(weight), torch.zeros_like(bias)
        if not context.needs_input_grad[1]:
            block._call("backward_to_weights", *given, *found)
            return None, None, *found
        to_images = torch.empty_like(images)
        block._call("backward", *given, *found, weight, to_images)
        return None, to_images, *found


def suits_threads() -> bool:
    return torch.get_num_threads() <= MOST_THREADS


@cache
def fused_block(
    shape: tuple[int, ...], outputs: int, kernel: int, margin: int, dtype: torch.dtype
) -> Block | None:
    """For (height, width, channels) images. None if it cannot be compiled here."""
    if dtype not in _C_TYPES:
        return None
    (height, width, inputs), (real, whole) = shape, _C_TYPES[dtype]
    macros = {"HEIGHT": height, "WIDTH": width, "INPUTS": inputs, "OUTPUTS": outputs}
    macros |= {"KERNEL": kernel, "MARGIN": margin}
    types = {"REAL": real, "WHOLE": whole}
    if (library := compiled(macros | types | winograd_macros(shape, kernel, margin))) is None:
        return None
    pooled = [(side + 2 * margin - kernel + 1) // POOL for side in (height, width)]
    weight_shape = (outputs, inputs, kernel, kernel)
    return Block(library, dtype, (inputs, height, width), weight_shape, (outputs, *pooled))
