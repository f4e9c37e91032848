"""Documents to arrays, in one pass. What repeats is stored once."""

import math
import struct
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np

from dtp.hmil.schema import Node, Schema
from dtp.hmil.storage import TABLES, TableWriter, writing
from dtp.hmil.values import Value, compressed, trigrams

# Past about this many bytes, the memory of what was stored starts afresh. A later repeat is then
# stored once more, which costs space and changes no score.
REMEMBERED_BYTES = 500_000_000
_BYTES_PER_ROW = 200
MAX_BAG_ITEMS = 250_000  # in one document; each that is distinct takes about a kilobyte
VECTOR_CLIP = 5.0  # standard deviations


def extract(documents: Iterable[Any], schema: Schema, folder: str | Path) -> None:
    """Write the documents to `folder`, for `Documents` to map. Memory stays bounded."""
    with writing(Path(folder), schema=schema.fingerprint, bags=schema.bags) as files:
        extractor = _Extractor(schema, files)
        for number, document in enumerate(documents, 1):
            try:
                extractor.add(document)
            except ValueError as error:
                raise ValueError(f"document {number}: {error}") from None


class _Extractor:
    def __init__(self, schema: Schema, files: dict[str, IO[bytes]]) -> None:
        self._schema, self._files = schema, files
        self._tables = {table: TableWriter(table, files) for table in TABLES}
        self._categories = {
            node: {value: start + 1 + i for i, value in enumerate(node.leaf.categories)}
            for node, start in schema.leaf_start.items()
            if node.leaf
        }
        self._scales = {
            node: (np.array(node.vector.means), np.array(node.vector.deviations))
            for node in schema.vector_start
            if node.vector
        }
        self._in_document: list[int] = []  # its leaves, with repeats
        self._forget()

    def add(self, document: Any) -> None:
        self._items_left = 1 + MAX_BAG_ITEMS
        self._files["roots"].write(struct.pack("<i", self._item(self._schema.root, document)))
        self._tally()
        if self._remembered > REMEMBERED_BYTES:
            self._forget()

    def _tally(self) -> None:
        """Count the document's paths and categories, whichever bags they lie in."""
        by_path: dict[int, Counter[int]] = defaultdict(Counter)
        for leaf, count in Counter(self._in_document).items():
            for feature in (features := self._tallied.get(leaf, ())):
                by_path[features[0]][feature] += count
        self._in_document.clear()
        # Scaled by path, or hundreds of addresses would drown a dozen kinds of call.
        weights = {
            feature: math.log1p(count) / len(counts) ** 0.5
            for counts in by_path.values()
            for feature, count in counts.items()
        }
        self._tables["tallies"].add(weights, weights.values())

    def _forget(self) -> None:
        self._texts: dict[str, int] = {}
        self._leaves: dict[Node, dict[Any, int]] = {node: {} for node in self._categories}
        self._items: dict[tuple[Any, ...], int] = {}
        self._tallied: dict[int, tuple[int, ...]] = {}
        self._remembered = 0

    def _item(self, node: Node, value: Any) -> int:
        self._items_left -= 1
        if self._items_left < 0:
            raise ValueError(f"its lists pass the limit of {MAX_BAG_ITEMS:,} items; shorten them")
        leaves: list[int] = []
        members: list[int] = []
        self._collect(node, value, leaves, members)
        self._in_document += leaves
        leaves.sort()
        bags = tuple(sorted(Counter(members).items())) if members else ()
        key = (node, bags, *leaves)
        row = self._items.get(key)
        if row is None:
            self._files["kinds"].write(struct.pack("<i", self._schema.kind_of[node]))
            self._tables["fields"].add(leaves, [len(leaves) ** -0.5 for _ in leaves])
            row = self._tables["members"].add([m for m, _ in bags], [count for _, count in bags])
            self._items[key] = row
            self._remembered += _BYTES_PER_ROW + 8 * len(leaves) + 64 * len(bags)
        return row

    def _collect(self, node: Node, value: Any, leaves: list[int], members: list[int]) -> None:
        """Add a value to the item that it lies in. What the schema lacks is left out."""
        if isinstance(value, dict) and value:
            # Sorted, or the keys' order would steer dropout. Format 1 must keep its arrays.
            for key in sorted(value, key=str) if self._schema.folds else value:
                child = value[key]
                if field := node.fields.get(self._schema.spelling.key(key)):
                    # Most of a report is strings that were seen before.
                    if type(child) is str and field.leaf and child in self._leaves[field]:
                        leaves.append(self._leaves[field][child])
                    else:
                        self._collect(field, child, leaves, members)
                elif node.entries:
                    members.append(self._item(node.entries, {"key": key, "value": child}))
        elif isinstance(value, list) and value:
            if node.vector:
                leaves.append(self._vector(node, value))
            elif node.items:
                members += [self._item(node.items, item) for item in value]
        elif node.leaf:
            leaves.append(self._scalar(node, value))

    def _scalar(self, node: Node, scalar: Any) -> int:
        known = self._leaves[node]
        if type(scalar) is str and scalar in known:
            return known[scalar]
        value = self._schema.spelling.value(scalar)
        if value not in known:
            known[value] = self._new_leaf(node, value)
        if type(scalar) is str and scalar not in known:
            known[scalar] = known[value]
            self._remembered += _BYTES_PER_ROW + len(scalar)
        return known[value]

    def _new_leaf(self, node: Node, value: Value) -> int:
        assert node.leaf
        features = [self._schema.leaf_start[node]]
        ranks_start = features[0] + 1 + len(node.leaf.categories)
        if value in self._categories[node]:
            features.append(self._categories[node][value])
        tallied, weights = tuple(features), [1.0] * len(features)
        knots = node.leaf.knots
        if isinstance(value, float) and len(knots) > 1:
            below, share = _between(knots, value)
            features += ranks_start, ranks_start + 1 + below, ranks_start + 2 + below
            weights += 4 * (below + share) / (len(knots) - 1) - 2, 1 - share, share
        row = self._add_leaf(features, weights, value if isinstance(value, str) else None)
        self._tallied[row] = tallied
        return row

    def _vector(self, node: Node, items: list[Any]) -> int:
        means, deviations = self._scales[node]
        length = min(len(items), len(means))
        standard = (compressed(items[:length]) - means[:length]) / deviations[:length]
        weights = np.nan_to_num(standard).clip(-VECTOR_CLIP, VECTOR_CLIP) * 2 / len(means) ** 0.5
        key = (node, weights.astype(np.float32).tobytes())
        if key not in self._items:
            start = self._schema.vector_start[node]
            features = range(start, start + 1 + length)
            self._items[key] = self._add_leaf(features, [1.0, *weights.tolist()], None)
            self._remembered += 4 * length
        return self._items[key]

    def _add_leaf(self, features: Collection[int], weights: list[float], text: str | None) -> int:
        if text is None:
            self._tables["wording"].add([], [])
        else:
            if text not in self._texts:
                self._texts[text] = self._tables["texts"].add(*trigrams(text))
            self._tables["wording"].add([self._texts[text]], [1.0])
        self._remembered += 2 * _BYTES_PER_ROW + len(text or "")
        return self._tables["leaves"].add(features, weights)


def _between(knots: list[float], number: float) -> tuple[int, float]:
    """The knot below a number, and how far the number is towards the next, from 0 to 1."""
    below = min(max(bisect_right(knots, number) - 1, 0), len(knots) - 2)
    low, high = math.asinh(knots[below]), math.asinh(knots[below + 1])
    if high == low:
        return below, float(number > knots[below])
    return below, min(max((math.asinh(number) - low) / (high - low), 0.0), 1.0)
