"""The record: a folder that holds what one job measured. docs/formats.md lists its fields."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from dtp.files import RECORD_FACTS, atomic, read_versioned, write_json

FORMAT = 1
FACTS, SCORES, WEIGHTS = RECORD_FACTS, "scores.npz", "weights.safetensors"

Arrays = dict[str, NDArray[Any]]


def is_finished(folder: Path) -> bool:
    return (folder / FACTS).is_file()


def write_record(
    folder: Path,
    facts: Mapping[str, Any],
    scores: Arrays | None = None,
    weights: Arrays | None = None,
) -> None:
    if scores:
        with atomic(folder / SCORES) as temporary:
            np.savez_compressed(temporary, allow_pickle=False, **scores)
    if weights:
        write_arrays(folder / WEIGHTS, weights)
    write_json(folder / FACTS, {"format": FORMAT, **facts})  # last: it marks the record finished


def read_facts(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / FACTS, FORMAT)


def read_scores(folder: Path) -> Arrays:
    with np.load(folder / SCORES, allow_pickle=False) as arrays:
        return dict(arrays)


def write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> None:
    # safetensors takes an array's memory as it lies, so a transposed one would be scrambled.
    ordered = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic(path) as temporary:
        temporary.write_bytes(save(ordered, metadata))
