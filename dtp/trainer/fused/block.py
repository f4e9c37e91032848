"""The compiled block on NumPy arrays, for either framework."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp.trainer.fused.compiler import compiled
from dtp.trainer.fused.winograd import one_axis, winograd

Array = NDArray[Any]

POOL = 2
MOST_THREADS = 2
_C_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class Block:
    """Images are (sample, height, width, channel), and weights (output, height, width, input)."""

    library: ctypes.CDLL
    dtype: str
    image_shape: tuple[int, ...]
    weight_shape: tuple[int, ...]
    pooled_shape: tuple[int, ...]

    def forward(self, images: Array, weight: Array, bias: Array) -> tuple[Array, Array]:
        """The pooled outputs, and the winning corners that `backward` needs."""
        values, corners = (np.empty((len(images), *self.pooled_shape), self.dtype) for _ in "vc")
        given = *self._checked(images, weight), self._laid_out(bias, self.weight_shape[:1])
        self._call("forward", *given, values, corners)
        return values, corners

    def backward(
        self, images: Array, weight: Array, outputs: Sequence[Array], of_images: bool
    ) -> list[Array]:
        """From what `forward` returned and the gradient of its values, in this order, to the
        gradients of the weight, of the bias and, if asked for, of the images."""
        shapes = [self.weight_shape, self.weight_shape[:1], images.shape][: 2 + of_images]
        found = [np.empty(shape, self.dtype) for shape in shapes]
        pooled = [self._laid_out(each, (len(images), *self.pooled_shape)) for each in outputs]
        self._call("backward", *self._checked(images, weight), *pooled, *[*found, None][:3])
        return found

    def _checked(self, images: Array, weight: Array) -> tuple[Array, Array]:
        batch_shape = (len(images), *self.image_shape)
        return self._laid_out(images, batch_shape), self._laid_out(weight, self.weight_shape)

    def _laid_out(self, array: Array, shape: tuple[int, ...]) -> Array:
        if array.shape != shape:  # C would read past its end
            raise ValueError(f"the convolution was built for shape {shape}, but got {array.shape}")
        return np.ascontiguousarray(array, self.dtype)

    def _call(self, name: str, images: Array, *others: Array | None) -> None:
        pointers = [a if a is None else ctypes.c_void_p(a.ctypes.data) for a in (images, *others)]
        if getattr(self.library, name)(ctypes.c_long(len(images)), *pointers):
            raise MemoryError("the convolution has run out of memory; lower batch_size")


def suits_threads(count: int) -> bool:
    """The block has one thread. With many, the frameworks' own products make better use of them."""
    return count <= MOST_THREADS


@cache
def fused_block(
    image_shape: tuple[int, ...], outputs: int, kernel: int, margin: int, dtype: str
) -> Block | None:
    """For (height, width, channels) images. None if it cannot be compiled here."""
    if dtype not in _C_TYPES:
        return None
    height, width, inputs = image_shape
    sizes = {"HEIGHT": height, "WIDTH": width, "INPUTS": inputs, "OUTPUTS": outputs}
    definitions = {"REAL": _C_TYPES[dtype], **sizes, "KERNEL": kernel, "MARGIN": margin}
    if plan := winograd(image_shape, kernel, margin):
        matrices = (",".join(map(str, matrix.flat)) for matrix in one_axis(kernel))
        names = "FROM_INPUTS", "FROM_KERNEL", "TO_OUTPUTS"
        definitions |= {"STEP": plan.step, **dict(zip(names, matrices, strict=True))}
    if (library := compiled(definitions)) is None:
        return None
    pooled = [(side + 2 * margin - kernel + 1) // POOL for side in (height, width)]
    return Block(library, dtype, image_shape, (outputs, kernel, kernel, inputs), (*pooled, outputs))
