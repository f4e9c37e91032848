"""A prepared dataset: the folder that training reads. It needs nothing but NumPy."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.order import DataError, Description
from data.paper_tasks import departure
from dtp.records.files import DATASET_FACTS, DamagedError, read_versioned, write_json

FORMAT = 1
SPLITS = ("train", "test")
VALIDATION_SHARE = 0.2


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts = read_versioned(folder / DATASET_FACTS, FORMAT)

    def array(self, split: str, name: str) -> NDArray[Any]:
        # Copy-on-write, because torch wants a writable array; nothing writes to it.
        return np.load(self.folder / f"{split}_{name}.npy", mmap_mode="c")  # type: ignore[no-any-return]

    def has(self, split: str, name: str) -> bool:
        return (self.folder / f"{split}_{name}.npy").is_file()

    def validation_mask(self) -> NDArray[np.bool_]:
        """The training rows that a search scores, and does not train on, whatever the method."""
        labels = self.array("train", "labels")
        if self.has("train", "validation"):  # the rows have groups, copies or times to respect
            held = np.array(self.array("train", "validation"))
        else:
            random, held = np.random.default_rng(0), np.zeros(len(labels), bool)
            for label in 0, 1:
                rows = random.permutation(np.flatnonzero(labels == label))
                held[rows[: max(1, round(VALIDATION_SHARE * len(rows)))]] = True
        if any(len(np.unique(labels[part])) < 2 for part in (held, ~held)):
            raise DataError(
                f"the training set of {self.facts['name']} cannot spare both classes for a search; "
                "add rows, groups or periods that have them, or choose a preset without a search"
            )
        return held

    def verify(self) -> None:
        """The hash that names the data is also their checksum."""
        if _hash(self.folder, self.facts["network"]) != self.facts["hash"]:
            raise DamagedError(f"the prepared dataset {self.folder} is damaged; prepare it again")


def save_split(folder: Path, split: str, labels: NDArray[Any], **arrays: NDArray[Any]) -> None:
    for name, array in {"labels": labels.astype(np.uint8), **arrays}.items():
        np.save(folder / f"{split}_{name}.npy", np.ascontiguousarray(array), allow_pickle=False)


def seal(folder: Path, name: str, kind: str, description: Description) -> Prepared:
    """Check, count and hash what a dataset's module wrote. Only then is the folder prepared."""
    counts = {}
    for split in SPLITS:
        labels = np.load(folder / f"{split}_labels.npy")
        if np.unique(labels).tolist() != [0, 1]:
            raise DataError(f"the {split} set of {name} lacks a class; it needs both")
        if kind == "arrays":
            rows = len(np.load(folder / f"{split}_inputs.npy", mmap_mode="r"))
            if rows != len(labels):
                raise DataError(f"{name} has {rows} {split} inputs but {len(labels)} labels")
        counts[split] = {"rows": len(labels), "positives": int(labels.sum(dtype=np.int64))}
    facts = {"format": FORMAT, "name": name, "kind": kind, **asdict(description), "counts": counts}
    data_hash = _hash(folder, description.network)
    caveat = description.caveat or departure(name, description, data_hash)
    write_json(folder / DATASET_FACTS, {**facts, "caveat": caveat, "hash": data_hash})
    return Prepared(folder)


def _hash(folder: Path, network: Any) -> str:
    digest = hashlib.sha256(json.dumps(network, sort_keys=True).encode())
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name != DATASET_FACTS and not name.startswith("."):
            with path.open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
