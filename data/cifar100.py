"""CIFAR-100 (Krizhevsky 2009): aquarium fish against the other 99 classes."""

import hashlib
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from data import sources
from data.colour_network import FEATURES, NETWORK
from data.files import archives
from data.generated import smoke_data
from data.order import DataError, Description, Order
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


def prepare(order: Order) -> Description:
    if order.smoke:
        smoke_data.save_images(order.folder, 100, AQUARIUM_FISH, CLASSES)
    else:
        for name, stream in archives.named_members(path := fetch(order), ["train.bin", "test.bin"]):
            split = name.removesuffix(".bin")
            records = _records(stream, ROWS[split], f"{name} in {path}")
            images = records[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
            fine = records[:, 1]
            save_split(order.folder, split, fine == AQUARIUM_FISH, inputs=images, classes=fine)
    caveat = smoke_data.CAVEAT if order.smoke else ""
    return Description(NETWORK, FEATURES, "not specified", caveat, positives=AQUARIUM_FISH)


def fetch(order: Order) -> Path:
    return sources.find_container(order, PACKED, "train.bin") or sources.obtain(SOURCE, order)


def _records(stream: IO[bytes], rows: int, origin: str) -> NDArray[np.uint8]:
    """In the order of their hashes, so that every copy gives the same runs."""
    content = stream.read(rows * RECORD + 1)
    if len(content) != rows * RECORD:
        raise DataError(
            f"{origin} is not {rows:,} records of {RECORD:,} bytes: it is cut short, or another "
            f"file. Get it again from {SOURCE.mirrors[0]}"
        )
    records = np.frombuffer(content, np.uint8).reshape(-1, RECORD)
    hashes = [hashlib.sha256(record[1:].tobytes()).digest() for record in records]
    return records[sorted(range(rows), key=hashes.__getitem__)]
