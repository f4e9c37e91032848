"""CIFAR-100 (Krizhevsky 2009): aquarium fish against the other 99 classes."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data import sources
from data.colour_network import FEATURES, NETWORK
from data.files import archives
from data.generated import smoke_data
from data.order import DataError, Description, Order
from data.positive_class import positive_class
from data.prepared import save_split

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
        smoke_data.save_images(order.folder, seed=100)
        caveat = smoke_data.CAVEAT
    else:
        path = fetch(order)
        official = _save(order.folder, _read(path), positive) == CONTENT_SHA256
        official = official or (path.is_file() and SOURCE.is_official(path))
        caveat = "" if official else sources.UNOFFICIAL
    caveat = "; ".join(filter(None, [caveat, other_class]))
    return Description(NETWORK, FEATURES, "not specified", caveat)


def fetch(order: Order) -> Path:
    return sources.find_container(order, PACKED, "train.bin") or sources.obtain(SOURCE, order)


def _read(path: Path) -> dict[str, Records]:
    records = {}
    for name, stream in archives.named_members(path, ["train.bin", "test.bin"]):
        split = name.removesuffix(".bin")
        content = stream.read(ROWS[split] * RECORD + 1)
        if len(content) != ROWS[split] * RECORD:
            raise DataError(
                f"{name} in {path} is not {ROWS[split]:,} records of {RECORD:,} bytes: "
                f"it is cut short, or another file. Get it again from {SOURCE.mirrors[0]}"
            )
        records[split] = np.frombuffer(content, np.uint8).reshape(-1, RECORD)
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
