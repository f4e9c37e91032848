"""Sums and maxima over rows of different lengths, without padding."""

from typing import Any, NamedTuple

import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag


class Links(NamedTuple):
    """Row r takes the rows `indices[pointers[r] : pointers[r + 1]]` of a table of vectors."""

    pointers: Tensor
    indices: Tensor
    weights: Tensor

    def sum(self, table: Tensor) -> Tensor:
        """Each row's weighted sum; zeros for an empty row."""
        weights = self.weights.to(table.dtype)
        if table.device.type != "cpu":
            return self._reduce(table, mode="sum", per_sample_weights=weights)
        parts = (weights.numpy(), self.indices.numpy(), self.pointers.numpy())
        matrix = csr_array(parts, shape=(len(self.pointers) - 1, len(table)))
        return _SparseProduct.apply(table, matrix)  # type: ignore[no-any-return,no-untyped-call]

    def max(self, table: Tensor) -> Tensor:
        """Each row's maximum; zeros for an empty row."""
        return self._reduce(table, mode="max")

    def _reduce(self, table: Tensor, **how: Any) -> Tensor:
        if not len(self.indices):  # zeros that still give the table's makers a gradient
            return table[:0].sum(0).expand(len(self.pointers) - 1, -1)
        return embedding_bag(self.indices, table, self.pointers[:-1], **how)


class _SparseProduct(torch.autograd.Function):
    """Going backward, `embedding_bag` sorts its indices. SciPy's transpose has no need to."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, matrix: Any) -> Tensor:
        # Saved as tensors, which `torch.utils.checkpoint` frees; it would keep an attribute.
        ctx.save_for_backward(*map(torch.from_numpy, (matrix.data, matrix.indices, matrix.indptr)))
        ctx.shape = matrix.shape
        return torch.from_numpy(matrix @ table.detach().numpy())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        matrix = csr_array(tuple(part.numpy() for part in ctx.saved_tensors), shape=ctx.shape)
        return torch.from_numpy(matrix.T @ gradients[0].detach().numpy()), None
