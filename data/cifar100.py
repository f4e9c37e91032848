"""CIFAR-100 (Krizhevsky 2009): aquarium fish against the other 99 classes."""

import hashlib
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from data import colour_network, sources
from data.files import archives
from data.generated import smoke_data
from data.order import DataError, Description, Order
from data.positive_class import positive_class
from data.prepared import save_split

INPUT_SHAPE = colour_network.INPUT_SHAPE
NETWORK = colour_network.NETWORK
AQUARIUM_FISH, CLASSES = 1, 100
ROWS = {"train": 50_000, "test": 10_000}
RECORD = 3_074  # bytes: the coarse label, the fine label, and the red, green and blue planes

STEM = "cifar-100-binary"  # the binary version, which needs no pickle
SOURCE = sources.Source(
    f"{STEM}.tar.gz",
    (
        f"https://www.cs.toronto.edu/~kriz/{STEM}.tar.gz",
        f"https://cave.cs.toronto.edu/kriz/{STEM}.tar.gz",
        f"https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/gluon/dataset/cifar100/{STEM}.tar.gz",
        f"https://mindspore-website.obs.cn-north-4.myhuaweicloud.com/notebook/datasets/{STEM}.tar.gz",
    ),
    ("58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",),
)
PACKED = tuple(f"{STEM}.{end}" for end in ("tar.gz", "tgz", "tar.xz", "tar.bz2", "tar", "zip"))
#: Of the labels and images in our order. It recognises a copy however that was packed.
CONTENT_SHA256 = "34a73562c333c3f38088a2a09d18abd6d04eacc4d045680dcbdc10f3a665e06b"

Records = NDArray[np.uint8]


def prepare(order: Order) -> Description:
    positive, other_class = positive_class(order, AQUARIUM_FISH, CLASSES)
    if order.smoke:
        _save(order.folder, _stand_in(positive), positive)
        caveat = smoke_data.CAVEAT
    else:
        path = fetch(order)
        official = _save(order.folder, _read(path), positive) == CONTENT_SHA256
        official = official or (path.is_file() and SOURCE.is_official(path))
        caveat = "" if official else sources.UNOFFICIAL
    caveat = "; ".join(filter(None, [caveat, other_class]))
    return Description(NETWORK, colour_network.FEATURES, "not specified", caveat)


def fetch(order: Order) -> Path:
    return sources.find_container(order, PACKED, "train.bin") or sources.obtain(SOURCE, order)


def _read(path: Path) -> dict[str, Records]:
    splits = {f"{split}.bin": split for split in ROWS}
    records = {}
    for name, stream in archives.members(path):
        if split := splits.get(PurePosixPath(name).name):
            size = ROWS[split] * RECORD
            content = stream.read(size + 1)
            if len(content) != size:
                raise DataError(
                    f"{name} in {path} is not {ROWS[split]:,} records of {RECORD:,} bytes: "
                    f"it is cut short, or another file. Get it again from {SOURCE.mirrors[0]}"
                )
            records[split] = np.frombuffer(content, np.uint8).reshape(-1, RECORD)
    if missing := [name for name, split in splits.items() if split not in records]:
        raise DataError(
            f"{path} lacks {' and '.join(missing)}. Get the binary version, {SOURCE.mirrors[0]}"
        )
    return records


def _save(folder: Path, records: dict[str, Records], positive: int) -> str:
    """Save the rows in the order of their hashes, so that every copy gives the same runs."""
    content = hashlib.sha256()
    for split in ROWS:
        hashes = [hashlib.sha256(record[1:]).digest() for record in records[split]]
        rows = records[split][sorted(range(len(hashes)), key=hashes.__getitem__)]
        content.update(b"".join(sorted(hashes)))
        images = rows[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        save_split(folder, split, rows[:, 1] == positive, inputs=images)
    return content.hexdigest()


def _stand_in(positive_label: int) -> dict[str, Records]:
    random = np.random.default_rng(100)
    records = {}
    for split, rows in smoke_data.ROWS.items():
        positive = smoke_data.labels(rows, random)
        planes = smoke_data.images(positive, random).transpose(0, 3, 1, 2).reshape(rows, -1)
        fine = (positive_label + np.where(positive, 0, random.integers(1, 99, rows))) % CLASSES
        records[split] = np.column_stack([fine // 5, fine, planes]).astype(np.uint8)
    return records
