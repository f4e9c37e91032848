"""A schema from one pass over the training documents."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dtp.hmil.reading import MAX_DEPTH
from dtp.hmil.schema import Node, Schema
from dtp.hmil.summaries import Lists, Scalars
from dtp.hmil.values import EXACT, FOLDED, Spelling

MAX_FIELDS = 10_000
# An object's rare keys are data if it has more of them than any one of these:
RARE_KEYS = 500
RARE_KEYS_WITH_LISTS = 32
KEYS_SEEN_ONCE = 16  # and they are most of its keys


def infer_schema(documents: Iterable[Any], *, fold: bool = True) -> Schema:
    """Give it the training documents alone. What they never hold, the network will ignore.

    With `fold`, letter case, stray spaces and Unicode form mean nothing in keys and strings.
    """
    root = _Place(FOLDED if fold else EXACT)
    for number, document in enumerate(documents, 1):
        try:
            root.add([document], 0)
        except ValueError as error:
            raise ValueError(f"document {number}: {error}") from None
    if not root.documents:
        raise ValueError("there are no documents to infer a schema from")
    return Schema(root.node(), folds=fold)


class _Place:
    """What has been seen at one path."""

    def __init__(self, spelling: Spelling) -> None:
        self.spelling = spelling
        self.documents = 0
        self.with_objects = 0
        self.scalars = Scalars()
        self.lists = Lists()
        self.items: _Place | None = None
        self.fields: dict[str, _Place] = {}
        self.entries: tuple[Scalars, _Place] | None = None  # keys that are data, and their values

    def add(self, values: list[Any], depth: int) -> None:
        """Take all that one document has at this path, which is far quicker than one by one."""
        self.documents += 1
        if set(map(type, values)) == {str}:
            self.scalars.add(set(map(self.spelling.value, set(values))))
            return
        objects, lists, scalars = [], [], set()
        for value in values:
            if isinstance(value, dict) and value:
                objects.append(value)
            elif isinstance(value, list) and value:
                lists.append(value)
            else:
                scalars.add(self.spelling.value(value))
        if (objects or lists) and depth >= MAX_DEPTH:
            raise ValueError(f"it nests past the limit of {MAX_DEPTH} levels; flatten or remove it")
        if scalars:
            self.scalars.add(scalars)
        if objects:
            self._add_objects(objects, depth + 1)
        if lists:
            for items in lists:
                self.lists.add(items)
            self.items = self.items or _Place(self.spelling)
            self.items.add([item for items in lists for item in items], depth + 1)

    def merge(self, other: "_Place") -> None:
        self.documents += other.documents
        self.with_objects += other.with_objects
        self.scalars.merge(other.scalars)
        self.lists.merge(other.lists)
        if other.items:
            self.items = self.items or _Place(self.spelling)
            self.items.merge(other.items)
        if other.entries:
            self.entries = self.entries or (Scalars(), _Place(self.spelling))
            self.entries[0].merge(other.entries[0])
            self.entries[1].merge(other.entries[1])
        for key, place in sorted(other.fields.items()):
            self.fields.setdefault(key, _Place(self.spelling)).merge(place)

    def node(self) -> Node:
        rare = self._rare_keys()
        once = sum(self.fields[key].documents == 1 for key in rare)
        if (
            self.entries
            or len(rare) > RARE_KEYS
            or sum(self.fields[key].holds_lists() for key in rare) > RARE_KEYS_WITH_LISTS
            or once > max(KEYS_SEEN_ONCE, len(self.fields) / 2)
        ):
            self._treat_as_data(rare)
        node = Node(self.scalars.leaf(), self.lists.vector())
        node.fields = {key: place.node() for key, place in self.fields.items()}
        if self.items and not node.vector:
            node.items = self.items.node()
        if self.entries:
            keys, values = self.entries
            node.entries = Node(fields={"key": Node(keys.leaf()), "value": values.node()})
        return node

    def holds_lists(self) -> bool:
        return bool(self.items) or any(place.holds_lists() for place in self.fields.values())

    def _add_objects(self, objects: list[dict[Any, Any]], depth: int) -> None:
        self.with_objects += 1
        columns = defaultdict(list)
        for mapping in objects:
            for key, value in mapping.items():
                columns[self.spelling.key(key)].append(value)
        known = len(self.fields)
        if known + len(columns.keys() - self.fields.keys()) > MAX_FIELDS:
            self._treat_as_data(self._rare_keys())
        if self.entries and (data := [key for key in columns if key not in self.fields]):
            self.entries[0].add(set(map(self.spelling.value, data)))
            self.entries[1].add([value for key in data for value in columns.pop(key)], depth)
        for key, values in columns.items():
            if key not in self.fields:
                self.fields[key] = _Place(self.spelling)
            self.fields[key].add(values, depth)
        if len(self.fields) > max(known, RARE_KEYS) and len(rare := self._rare_keys()) > RARE_KEYS:
            self._treat_as_data(rare)

    def _rare_keys(self) -> list[str]:
        return sorted(
            k for k, seen in self.fields.items() if seen.documents < self.with_objects / 4
        )

    def _treat_as_data(self, keys: list[str]) -> None:
        """From here on these keys, and all new ones, go into one bag."""
        self.entries = self.entries or (Scalars(), _Place(self.spelling))
        for key in keys:
            place = self.fields.pop(key)
            self.entries[0].add({self.spelling.value(key)}, place.documents)
            self.entries[1].merge(place)
