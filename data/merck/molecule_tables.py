"""Reading Merck's tables: a row for each molecule, with its activity and thousands of counts.

Nearly all counts are 0, and only the others are kept.
"""

import csv
import io
import itertools
import math
import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from data.files import archives
from data.files.progress import Progress
from data.order import DataError

_DESCRIPTOR = re.compile(r"(D_|CYP_ft)(\d+)", re.IGNORECASE)
_BLANK = ("", "na", "nan")


@dataclass(frozen=True)
class Molecules:
    origin: str
    descriptors: list[int]  # the number in each column's name, which D_7 and D_00007 share
    counts: Any  # a SciPy sparse array, molecules by descriptors
    activity: NDArray[np.float64]


def read_members(path: Path, names: Mapping[str, str], column: str) -> dict[str, Molecules]:
    """For each split, the table of that name, at any depth of an archive or a folder."""
    splits = {name.lower(): split for split, name in names.items()}
    tables = {}
    for name, stream in archives.members(path):
        split = splits.get(PurePosixPath(name).name.lower())
        if split and split not in tables:
            tables[split] = read(stream, f"{name} in {path}", column)
    if missing := [name for split, name in names.items() if split not in tables]:
        raise DataError(f"{path} lacks {' and '.join(missing)}; get it again")
    return tables


def read(stream: IO[bytes], origin: str, column: str, *, many_tasks: bool = False) -> Molecules:
    """`column` holds the activity. In a table of many tasks, rows without one are other tasks'."""
    from scipy.sparse import csr_array

    rows = _rows(stream, origin)
    header = [name.strip() for name in next(rows, (0, []))[1]]
    numbers = {i: int(m[2]) for i, name in enumerate(header) if (m := _DESCRIPTOR.fullmatch(name))}
    target = next((i for i, name in enumerate(header) if name.lower() == column.lower()), None)
    if target is None or not numbers:
        raise DataError(
            f"{origin} should begin with a header that has the column {column} and descriptors "
            f"such as D_1, but begins with {header[:4]}; use the file as it was published"
        )
    if len(set(numbers.values())) < len(numbers):
        raise DataError(f"{origin} has a descriptor twice; use the file as it was published")

    def number(line: int, cells: list[str], position: int) -> float:
        try:
            if math.isfinite(value := float(cells[position])):
                return value
        except ValueError:
            pass
        raise DataError(
            f"{origin}, line {line}: {header[position]} is {cells[position]!r}, "
            "but should be a number such as 7.25; use the file as it was published"
        )

    place = {position: i for i, position in enumerate(numbers)}
    activity, values, places, ends = array("d"), array("d"), array("i"), array("i", [0])
    with Progress(origin, unit="rows") as progress:
        for line, cells in rows:
            progress.update(1)
            if len(cells) != len(header):
                raise DataError(
                    f"{origin}, line {line}: {len(cells):,} cells under {len(header):,} columns. "
                    "The file is cut short or damaged; get it again"
                )
            if many_tasks and cells[target].strip().lower() in _BLANK:
                continue
            activity.append(number(line, cells, target))
            for position in [i for i, cell in enumerate(cells) if cell != "0"]:
                if position not in place or (many_tasks and not cells[position]):
                    continue
                if value := number(line, cells, position):
                    values.append(value)
                    places.append(place[position])
            ends.append(len(values))
    counts = csr_array((values, places, ends), shape=(len(activity), len(numbers)))
    return Molecules(origin, list(numbers.values()), counts, np.array(activity))


def _rows(stream: IO[bytes], origin: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="")
    start = list(itertools.islice(text, 4))
    reader = csv.reader(
        itertools.chain(start, text), delimiter=max(",;\t", key="".join(start).count)
    )
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise DataError(f"{origin} is no CSV file ({error}); get it again") from None
    text.detach()  # the stream is its owner's to close
