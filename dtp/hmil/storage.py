"""Extracted documents on disk: a few sparse tables, whose rows point at the rows of others.

    texts     a distinct string   -> trigram buckets
    leaves    a distinct value at one path -> the schema's features
    wording   the same rows       -> its text, if it is one
    fields    a distinct item     -> leaves
    members   the same rows       -> the items in its bags, weighted by how often they occur
    tallies   a document          -> features, weighted by the log of how often they occur in it

`kinds` gives each item's kind, and `roots` each document's item.
"""

import struct
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp.records.files import read_versioned, write_json

FORMAT = 1
INDEX = "documents.json"
TABLES = ("texts", "leaves", "wording", "fields", "members", "tallies")
_PARTS = {"pointers": "q", "indices": "i", "weights": "f"}
#: Each file's type, in the codes that `struct` and NumPy share. On disk all are little-endian.
_COLUMNS = {"kinds": "i", "roots": "i"} | {
    f"{table}.{part}": code for table in TABLES for part, code in _PARTS.items()
}


class Rows(NamedTuple):
    """Compressed sparse rows: row r has the entries from `pointers[r]` to `pointers[r + 1]`."""

    pointers: NDArray[Any]
    indices: NDArray[Any]
    weights: NDArray[Any]

    def take(self, rows: NDArray[Any]) -> "Rows":
        starts = self.pointers[rows]
        lengths = self.pointers[rows + 1] - starts
        pointers = np.concatenate([[0], lengths.cumsum()])
        entries = np.repeat(starts - pointers[:-1], lengths) + np.arange(pointers[-1])
        return Rows(pointers, self.indices[entries], self.weights[entries])

    def keep(self, entries: NDArray[np.bool_]) -> "Rows":
        kept = np.flatnonzero(entries)
        return Rows(kept.searchsorted(self.pointers), self.indices[kept], self.weights[kept])


class TableWriter:
    def __init__(self, table: str, files: dict[str, IO[bytes]]) -> None:
        self._pointers, self._indices, self._weights = (files[f"{table}.{p}"] for p in _PARTS)
        self._pointers.write(struct.pack("<q", 0))
        self._rows = self._entries = 0

    def add(self, indices: Collection[int], weights: Collection[float]) -> int:
        """Append a row, and return its number."""
        self._indices.write(struct.pack(f"<{len(indices)}i", *indices))
        self._weights.write(struct.pack(f"<{len(weights)}f", *weights))
        self._entries += len(indices)
        self._pointers.write(struct.pack("<q", self._entries))
        self._rows += 1
        return self._rows - 1


@contextmanager
def writing(folder: Path, **facts: Any) -> Iterator[dict[str, IO[bytes]]]:
    """Each column's open file. The index comes last, so an unfinished folder never opens."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.bin" for name in _COLUMNS}
    for path in (folder / INDEX, *paths.values()):
        path.unlink(missing_ok=True)  # truncating would crash whoever has it mapped
    with ExitStack() as stack:
        yield {name: stack.enter_context(path.open("wb")) for name, path in paths.items()}
    lengths = {
        name: paths[name].stat().st_size // np.dtype(code).itemsize
        for name, code in _COLUMNS.items()
    }
    write_json(folder / INDEX, {"format": FORMAT, **facts, "lengths": lengths})


class Store:
    """The mapped files of a finished folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / INDEX).is_file():
            raise ValueError(f"{folder} holds no extracted documents; run `extract` to its end")
        self.facts = read_versioned(folder / INDEX, FORMAT)
        columns = {
            name: _mapped(folder / f"{name}.bin", np.dtype(f"<{code}"), self.facts["lengths"][name])
            for name, code in _COLUMNS.items()
        }
        self.kinds, self.roots = columns["kinds"], columns["roots"]
        self.tables = {t: Rows(*(columns[f"{t}.{part}"] for part in _PARTS)) for t in TABLES}


def _mapped(path: Path, dtype: np.dtype[Any], length: int) -> NDArray[Any]:
    if not path.is_file() or path.stat().st_size != length * dtype.itemsize:
        raise ValueError(f"{path} is missing or has the wrong size; extract the documents again")
    return np.asarray(np.memmap(path, dtype, "r")) if length else np.empty(0, dtype)
