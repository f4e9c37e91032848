"""Reading Merck's tables: a row for each molecule, with its activity and thousands of counts."""

import csv
import re
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from data.files.progress import progress
from data.order import DataError

_DESCRIPTOR = re.compile(r"(D_|CYP_ft)(\d+)", re.IGNORECASE)
_CHUNK = 1_000  # rows; nearly all counts are 0, and only the others are kept
_REMEDY = "use the whole file, as it was published"


@dataclass(frozen=True)
class Molecules:
    origin: str
    descriptors: list[int]  # the number in each column's name, which D_7 and D_00007 share
    counts: Any  # a SciPy sparse array, molecules by descriptors
    activity: NDArray[np.float64]


def read(stream: IO[bytes], origin: str, column: str, *, many_tasks: bool = False) -> Molecules:
    """`column` holds the activity. In a table of many tasks, rows without one are other tasks'."""
    import pandas as pd
    from scipy.sparse import csr_array, vstack

    line = stream.readline().decode("utf-8-sig", "replace").splitlines()[:1]
    mark = max(",;\t", key="".join(line).count)
    header = [name.strip() for name in next(csv.reader(line, delimiter=mark), [])]
    numbers = {i: int(m[2]) for i, name in enumerate(header) if (m := _DESCRIPTOR.fullmatch(name))}
    target = next((i for i, name in enumerate(header) if name.lower() == column.lower()), None)
    if target is None or not numbers:
        raise DataError(
            f"{origin} should begin with a header that has the column {column} and descriptors "
            f"such as D_1, but begins with {header[:4]}; {_REMEDY}"
        )
    if len(set(numbers.values())) < len(numbers):
        raise DataError(f"{origin} has a descriptor twice; {_REMEDY}")
    options: Any = {"names": range(len(header)), "skip_blank_lines": False, "low_memory": False}
    blocks, columns = [], [target, *numbers]
    try:
        chunks = pd.read_csv(stream, sep=mark, chunksize=_CHUNK, encoding="latin-1", **options)
        for chunk in progress(chunks, origin, "rows", size=len):
            cells = chunk[columns].to_numpy()
            blank = pd.isna(cells)
            kept: Any = ~blank[:, 0] if many_tasks else ~blank.all(axis=1)
            values = pd.to_numeric(cells.ravel(), errors="coerce").reshape(cells.shape)
            values = np.where(blank & many_tasks, 0.0, values)
            for row, place in np.argwhere(kept[:, None] & ~np.isfinite(values))[:1]:
                raise DataError(
                    f"{origin}, line {chunk.index[row] + 2}: {header[columns[place]]} is "
                    f"'{cells[row, place]}', but should be a number such as 7.25; {_REMEDY}"
                )
            blocks.append(csr_array(values[kept]))
        table = vstack(blocks, format="csr")
    except ValueError as error:
        raise DataError(f"{origin} is no table below its header ({error}); {_REMEDY}") from None
    return Molecules(origin, list(numbers.values()), table[:, 1:], table[:, [0]].toarray().ravel())


def join(parts: list[Molecules]) -> Molecules:
    """The rows of all parts, under all their columns. A file omits those that are 0 throughout."""
    from scipy.sparse import csr_array, vstack

    descriptors = sorted({number for part in parts for number in part.descriptors})
    blocks = []
    for part in parts:
        columns = np.searchsorted(descriptors, part.descriptors)[part.counts.indices]
        shape = (len(part.activity), len(descriptors))
        blocks.append(csr_array((part.counts.data, columns, part.counts.indptr), shape=shape))
    origin = " and ".join(part.origin for part in parts)
    activity = np.concatenate([part.activity for part in parts])
    return Molecules(origin, descriptors, vstack(blocks, format="csr"), activity)
