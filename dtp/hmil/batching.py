"""Batches of extracted documents. A batch holds each of its distinct strings and items once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dtp.hmil.links import Links
from dtp.hmil.storage import Rows, Store


@dataclass(frozen=True)
class Batch:
    """The part of each table (see dtp/hmil/storage.py) that some documents use, renumbered."""

    schema: str
    texts: Links
    leaves: Links
    wording: Links
    fields: Links  # of all items, kind after kind
    counts: list[int]  # the items of each kind
    bags: dict[int, Links]  # by the kind of their members; a row for each item that may hold one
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

        def links(table: Rows) -> Links:
            parts = table.pointers.astype(np.int32), table.indices, table.weights
            return Links(*(torch.from_numpy(part).to(rows.device) for part in parts))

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
                    bags[inner] = links(bag)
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
            roots=torch.from_numpy(roots).to(rows.device),
        )


def _renumbered(table: Rows) -> tuple[NDArray[Any], Rows]:
    """The distinct rows that a table points at, and the table pointing into those."""
    used, indices = np.unique(table.indices, return_inverse=True)
    return used, table._replace(indices=indices.astype(np.int32))
