"""Writing an array block by block, so that it never has to fit in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def write_blocks(
    path: Path, shape: tuple[int, ...], dtype: DTypeLike, blocks: Iterable[NDArray[Any]]
) -> None:
    """Write the .npy file that joining `blocks` along their first axis would give."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    rows = 0
    # Not a memory map, on which a full disk is a crash in place of an error.
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for block in blocks:
            assert block.shape[1:] == shape[1:]
            file.write(np.ascontiguousarray(block, dtype).data)
            rows += len(block)
    assert rows == shape[0]
