"""A prepared dataset: the folder that training reads. It needs nothing but NumPy."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.order import DataError, Description, with_class_caveat
from data.paper_tasks import NAMED_WITHOUT_CLASSES, departure
from dtp.records.files import DATASET_FACTS, DamagedError, checksum, read_versioned, write_json

FORMAT = 1
SPLITS = ("train", "test")
VALIDATION_SHARE = 0.2
_EXACT_FILES = ("_labels.npy", "_classes.npy", "_validation.npy")  # the same on any processor


class Prepared:
    """With `positive`, the task of that class against the rest. All tasks have the same hash."""

    def __init__(self, folder: Path, positive: int | None = None) -> None:
        self.folder = folder
        self.facts = read_versioned(folder / DATASET_FACTS, FORMAT)
        self.positive = None if positive == self.facts.get("positives") else positive
        if self.positive is not None:
            if not self.has("train", "classes"):
                raise DataError(
                    f"{self.facts['name']} has no numbered classes; leave out `positive`"
                )
            name = f"{self.facts['name']} with positive={positive}"
            self.facts["counts"] = {s: _counts(self.array(s, "labels"), s, name) for s in SPLITS}
            self.facts["caveat"] = with_class_caveat(self.facts["caveat"], self.positive)

    def task(self, settings: Mapping[str, Any]) -> "Prepared":
        """The task that a run with these settings trains on."""
        return Prepared(self.folder, settings["positive"]) if "positive" in settings else self

    def array(self, split: str, name: str) -> NDArray[Any]:
        if name == "labels" and self.positive is not None:
            return np.asarray(self.array(split, "classes") == self.positive, np.uint8)
        # Copy-on-write, because torch wants a writable array; nothing writes to it.
        return np.load(self.folder / f"{split}_{name}.npy", mmap_mode="c")  # type: ignore[no-any-return]

    def has(self, split: str, name: str) -> bool:
        return (self.folder / f"{split}_{name}.npy").is_file()

    def validation_mask(self) -> NDArray[np.bool_]:
        """The training rows that a search scores, and does not train on, whatever the method."""
        labels = self.array("train", "labels")
        if self.has("train", "validation"):  # the rows have groups, copies or times to respect
            held = np.array(self.array("train", "validation"))
        else:  # by the usual task, so that all tasks hold out the same rows, and can be stacked
            random, held = np.random.default_rng(0), np.zeros(len(labels), bool)
            usual = Prepared(self.folder).array("train", "labels")
            for label in 0, 1:
                rows = random.permutation(np.flatnonzero(usual == label))
                held[rows[: max(1, round(VALIDATION_SHARE * len(rows)))]] = True
        if any(len(np.unique(labels[part])) < 2 for part in (held, ~held)):
            raise DataError(
                f"the training set of {self.facts['name']} cannot spare both classes for a search; "
                "add rows, groups or periods that have them, or choose a preset without a search"
            )
        return held

    @contextmanager
    def task_folder(self) -> Iterator[Path]:
        """The prepared folder with this task's labels, for a method that reads the files itself."""
        with TemporaryDirectory() as scratch:
            for split in SPLITS:
                save_split(Path(scratch), split, self.array(split, "labels"))
            write_json(Path(scratch, DATASET_FACTS), self.facts)
            for path in self.folder.absolute().iterdir():
                if not Path(scratch, path.name).exists():
                    Path(scratch, path.name).symlink_to(path)
            yield Path(scratch)

    def verify(self) -> None:
        found = _hash(_digests(self.folder), self.facts["network"])
        if found != self.facts.get("checksum", self.facts["hash"]):
            raise DamagedError(f"the prepared dataset {self.folder} is damaged; prepare it again")


def save_split(folder: Path, split: str, labels: NDArray[Any], **arrays: NDArray[Any]) -> None:
    for name, array in {"labels": labels.astype(np.uint8), **arrays}.items():
        np.save(folder / f"{split}_{name}.npy", np.ascontiguousarray(array), allow_pickle=False)


def seal(folder: Path, name: str, kind: str, description: Description) -> Prepared:
    """Check, count and hash what a dataset's module wrote. Only then is the folder prepared."""
    counts = {}
    for split in SPLITS:
        labels = np.load(folder / f"{split}_labels.npy")
        counts[split] = _counts(labels, split, name)
        if kind == "arrays":
            rows = len(np.load(folder / f"{split}_inputs.npy", mmap_mode="r"))
            if rows != len(labels):
                raise DataError(f"{name} has {rows} {split} inputs but {len(labels)} labels")
    facts = {"format": FORMAT, "name": name, "kind": kind, **asdict(description), "counts": counts}
    write_json(folder / DATASET_FACTS, facts | identify(folder, name, description))
    return Prepared(folder)


def identify(folder: Path, name: str, description: Description) -> dict[str, str]:
    """The `hash` that names the data, the `checksum` of all their files, and the `caveat`."""
    digests = named = _digests(folder)
    if description.made_from:
        named = {file: digest for file, digest in digests.items() if file.endswith(_EXACT_FILES)}
        named[description.made_from] = b""
    elif name in NAMED_WITHOUT_CLASSES:
        named = {file: digest for file, digest in digests.items() if "_classes." not in file}
    whole = _hash(digests, description.network)
    caveat = description.caveat or departure(name, description, whole)
    return {"hash": _hash(named, description.network), "checksum": whole, "caveat": caveat}


def _counts(labels: NDArray[Any], split: str, name: str) -> dict[str, int]:
    if np.unique(labels).tolist() != [0, 1]:
        raise DataError(f"the {split} set of {name} lacks a class; it needs both")
    return {"rows": len(labels), "positives": int(labels.sum(dtype=np.int64))}


def _digests(folder: Path) -> dict[str, bytes]:
    digests = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name != DATASET_FACTS and not name.startswith("."):
            digests[name] = bytes.fromhex(checksum(path))
    return digests


def _hash(digests: dict[str, bytes], network: Any) -> str:
    files = b"".join(name.encode() + digest for name, digest in digests.items())
    return hashlib.sha256(json.dumps(network, sort_keys=True).encode() + files).hexdigest()
