"""The record: a folder that holds what one job measured. docs/reference.md lists its fields."""

import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from dtp.records.bundles import is_bundled, read_bundled
from dtp.records.files import (
    RECORD_FACTS,
    RECORD_SCORES,
    DamagedError,
    atomic,
    checksum,
    read_versioned,
    verified,
    write_json,
)

FORMAT = 1
FACTS, SCORES, WEIGHTS = RECORD_FACTS, RECORD_SCORES, "weights.safetensors"
_STAGED = ".next"

Arrays = dict[str, NDArray[Any]]


def is_finished(folder: Path) -> bool:
    return (folder / FACTS).is_file()


def write_record(
    folder: Path,
    facts: Mapping[str, Any],
    scores: Arrays | None = None,
    weights: Arrays | None = None,
) -> None:
    """A record that the folder already holds stays as it is until the new one is whole."""
    staged = folder / _STAGED
    shutil.rmtree(staged, ignore_errors=True)
    if scores:
        with atomic(staged / SCORES) as temporary:
            np.savez_compressed(temporary, allow_pickle=False, **scores)
    if weights:
        write_arrays(staged / WEIGHTS, weights)
    checksums = {path.name: checksum(path) for path in sorted(staged.glob("*"))}
    write_json(staged / FACTS, {"format": FORMAT, **facts, "checksums": checksums})
    finish_writing(folder)


def finish_writing(folder: Path) -> None:
    """Move a whole new record into place, also one whose writer was killed while it did so."""
    staged = folder / _STAGED
    if is_finished(staged):
        for name in SCORES, WEIGHTS, FACTS:  # the facts last: they mark the record as finished
            if (staged / name).exists():
                (staged / name).replace(folder / name)
        staged.rmdir()


def read_facts(folder: Path) -> dict[str, Any]:
    return read_bundled(folder) if is_bundled(folder) else read_versioned(folder / FACTS, FORMAT)


def read_scores(folder: Path) -> Arrays:
    path = verified(folder / SCORES, read_facts(folder))
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (BadZipFile, zlib.error, ValueError) as error:
        raise DamagedError(f"{path} is damaged ({error}); restore it or make it again") from None


def read_weights(folder: Path) -> Arrays:
    return load_file(verified(folder / WEIGHTS, read_facts(folder)))


def write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> None:
    # safetensors takes an array's memory as it lies, so a transposed one would be scrambled.
    ordered = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic(path) as temporary:
        temporary.write_bytes(save(ordered, metadata))
