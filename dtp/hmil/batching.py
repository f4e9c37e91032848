"""Batches of extracted documents. A batch holds each of its distinct strings and items once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from dtp.hmil.storage import Rows, Store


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


@dataclass(frozen=True)
class Bags:
    """The bags at one path that are not empty."""

    holders: Tensor  # the item that each lies in
    members: Links
    sizes: Tensor


@dataclass(frozen=True)
class Batch:
    """The part of each table (see dtp/hmil/storage.py) that some documents use, renumbered."""

    schema: str
    texts: Links
    leaves: Links
    wording: Links
    fields: Links  # of all items, kind after kind
    counts: list[int]  # the items of each kind
    bags: dict[int, Bags]  # by the kind of their members
    tallies: Links
    roots: Tensor  # each document's place among the items of kind 0


class Documents:
    """A folder that `extract` wrote, mapped from disk."""

    def __init__(self, folder: str | Path) -> None:
        self._store = Store(Path(folder))

    def __len__(self) -> int:
        return len(self._store.roots)

    def fetch(self, rows: Tensor) -> Batch:
        """The documents with these numbers, on the same device, for `Hmil` to score."""
        store, tables = self._store, self._store.tables

        def tensor(array: NDArray[Any]) -> Tensor:
            return torch.from_numpy(array).to(rows.device)

        def links(table: Rows) -> Links:
            return Links(*map(tensor, table._replace(pointers=table.pointers.astype(np.int32))))

        numbers = rows.cpu().numpy()
        if len(numbers) and not 0 <= numbers.min() <= numbers.max() < len(self):
            raise IndexError(f"rows must lie from 0 to {len(self) - 1}, the last document")
        items, bags = {}, {}
        items[0], roots = np.unique(store.roots[numbers], return_inverse=True)
        for kind, inner_kinds in enumerate(store.facts["bags"]):
            if inner_kinds:
                members = tables["members"].take(items[kind])
                kinds = store.kinds[members.indices]
                for inner in inner_kinds:
                    items[inner], bag = _renumbered(members.keep(kinds == inner))
                    holders = np.flatnonzero(np.diff(bag.pointers))
                    bag = bag._replace(pointers=np.append(bag.pointers[holders], bag.pointers[-1]))
                    sizes = np.add.reduceat(bag.weights, bag.pointers[:-1])
                    bags[inner] = Bags(tensor(holders), links(bag), tensor(sizes))
        by_kind = [items[kind] for kind in sorted(items)]
        leaves, fields = _renumbered(tables["fields"].take(np.concatenate(by_kind)))
        texts, wording = _renumbered(tables["wording"].take(leaves))
        return Batch(
            schema=store.facts["schema"],
            texts=links(tables["texts"].take(texts)),
            leaves=links(tables["leaves"].take(leaves)),
            wording=links(wording),
            fields=links(fields),
            counts=[len(of_kind) for of_kind in by_kind],
            bags=bags,
            tallies=links(tables["tallies"].take(numbers)),
            roots=tensor(roots),
        )


def _renumbered(table: Rows) -> tuple[NDArray[Any], Rows]:
    """The distinct rows that a table points at, and the table pointing into those."""
    # np.unique(return_inverse=True) is the same, but its argsort is several times slower.
    packed = np.sort(table.indices.astype(np.int64) << 32 | np.arange(len(table.indices)))
    targets, places = packed >> 32, packed & 0xFFFFFFFF
    first = np.ones(len(targets), bool)
    first[1:] = targets[1:] != targets[:-1]
    indices = np.empty(len(targets), np.int32)
    indices[places] = first.cumsum() - 1
    return targets[first], table._replace(indices=indices)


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
