"""Extracted documents on disk: a few sparse tables, whose rows point at the rows of others.

    texts     a distinct string   -> trigram buckets
    leaves    a distinct value at one path -> the schema's features
    wording   the same rows       -> its text, if it is one
    fields    a distinct item     -> leaves
    members   the same rows       -> the items in its bags, weighted by how often they occur
    tallies   a document          -> features, weighted by the log of how often they occur in it

`kinds` gives each item's kind, and `roots` each document's item.
"""

from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp.records.files import read_versioned, write_json

FORMAT = 1
INDEX = "documents.json"
TABLES = ("texts", "leaves", "wording", "fields", "members", "tallies")
_PARTS = {"pointers": "q", "indices": "i", "weights": "f"}
#: Each file's type, in the codes that `array` and NumPy share. On disk all are little-endian.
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
    def __init__(self, pointers: Any, indices: Any, weights: Any) -> None:
        self._pointers, self._indices, self._weights = pointers, indices, weights
        self._pointers.append(0)
        self.rows = self.entries = 0

    def add(self, indices: Iterable[int], weights: list[float]) -> int:
        """Append a row, and return its number."""
        self._indices.extend(indices)
        self._weights.extend(weights)
        self.entries += len(weights)
        self._pointers.append(self.entries)
        self.rows += 1
        return self.rows - 1


class Writer:
    """Appends to the files. The index comes last, so an unfinished folder never opens."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for name in (INDEX, *(f"{column}.bin" for column in _COLUMNS)):
            (folder / name).unlink(missing_ok=True)  # truncating would crash whoever has it mapped
        self.columns: dict[str, array[Any]] = {name: array(code) for name, code in _COLUMNS.items()}
        self._lengths = dict.fromkeys(_COLUMNS, 0)
        self.tables = {
            table: TableWriter(*(self.columns[f"{table}.{part}"] for part in _PARTS))
            for table in TABLES
        }

    def buffered(self) -> int:
        return sum(map(len, self.columns.values()))

    def flush(self) -> None:
        for name, column in self.columns.items():
            with (self._folder / f"{name}.bin").open("ab") as file:
                file.write(np.array(column, f"<{column.typecode}").tobytes())
            self._lengths[name] += len(column)
            del column[:]

    def finish(self, **facts: Any) -> None:
        self.flush()
        write_json(self._folder / INDEX, {"format": FORMAT, **facts, "lengths": self._lengths})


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
