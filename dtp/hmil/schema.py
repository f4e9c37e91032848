"""The shape of a set of documents, from which the extractor and the network are both built."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from dtp.hmil.values import EXACT, FOLDED, Value
from dtp.records.files import read_versioned, write_json

#: A schema of format 1 tells letter case, spaces and Unicode forms apart. One of 2 folds them.
EXACT_FORMAT, FORMAT = 1, 2


@dataclass
class Leaf:
    """Its features: being present, each category, a number's rank, and each knot."""

    categories: list[Value]  # the values common enough to have weights of their own
    knots: list[float]  # quantiles of the numbers, from the least to the greatest


@dataclass
class Vector:
    """Its features: being present, and each component, standardised after `compressed`."""

    means: list[float]
    deviations: list[float]


@dataclass(eq=False)
class Node:
    """A place in the documents. It has a part for each type that was found there."""

    leaf: Leaf | None = None
    vector: Vector | None = None
    fields: dict[str, "Node"] = field(default_factory=dict)
    items: "Node | None" = None  # of a list that is a bag
    entries: "Node | None" = None  # a bag of {"key": ..., "value": ...}, for keys that are data

    def to_json(self) -> dict[str, Any]:
        parts = {
            "leaf": self.leaf and vars(self.leaf),
            "vector": self.vector and vars(self.vector),
            "fields": {key: child.to_json() for key, child in sorted(self.fields.items())},
            "items": self.items and self.items.to_json(),
            "entries": self.entries and self.entries.to_json(),
        }
        return {name: part for name, part in parts.items() if part}

    @classmethod
    def from_json(cls, parts: dict[str, Any]) -> Self:
        return cls(
            Leaf(**parts["leaf"]) if "leaf" in parts else None,
            Vector(**parts["vector"]) if "vector" in parts else None,
            {key: cls.from_json(child) for key, child in parts.get("fields", {}).items()},
            cls.from_json(parts["items"]) if "items" in parts else None,
            cls.from_json(parts["entries"]) if "entries" in parts else None,
        )


class Schema:
    """A tree of nodes, with its features and its kinds of item numbered.

    An item is a document (kind 0) or a member of a bag, together with the objects nested in it.
    """

    def __init__(self, root: Node, *, folds: bool = False) -> None:
        self.root, self.folds = root, folds
        self.spelling = FOLDED if folds else EXACT
        content = json.dumps(root.to_json()) + ("folded" if folds else "")
        self.fingerprint = hashlib.sha256(content.encode()).hexdigest()[:16]
        self.features = 0
        self.leaf_start: dict[Node, int] = {}
        self.vector_start: dict[Node, int] = {}
        self.kind_of = {root: 0}
        #: For each kind, the kinds of its bags, which all come after it.
        self.bags: list[list[int]] = [[]]
        self._number(root, 0)

    def save(self, path: str | Path) -> None:
        version = FORMAT if self.folds else EXACT_FORMAT
        write_json(Path(path), {"format": version, "root": self.root.to_json()})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            content = read_versioned(Path(path), EXACT_FORMAT)
        except ValueError:
            content = read_versioned(Path(path), FORMAT)
        try:
            return cls(Node.from_json(content["root"]), folds=content["format"] == FORMAT)
        except (AttributeError, KeyError, TypeError):
            raise ValueError(f"{path} is not a schema; give what `Schema.save` wrote") from None

    def _number(self, node: Node, kind: int) -> None:
        if node.leaf:
            self.leaf_start[node] = self.features
            self.features += 2 + len(node.leaf.categories) + len(node.leaf.knots)
        if node.vector:
            self.vector_start[node] = self.features
            self.features += 1 + len(node.vector.means)
        for key in sorted(node.fields):
            self._number(node.fields[key], kind)
        for member in filter(None, (node.items, node.entries)):
            self.kind_of[member] = len(self.bags)
            self.bags[kind].append(len(self.bags))
            self.bags.append([])
            self._number(member, self.kind_of[member])
