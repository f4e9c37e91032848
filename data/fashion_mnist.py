"""FashionMNIST (Xiao, Rasul and Vollgraf 2017): T-shirts against the other nine classes."""

import math
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data import sources
from data.files import archives
from data.order import DataError, Description, Order
from data.prepared import save_split

INPUT_SHAPE = (28, 28, 1)
NETWORK = [
    {"layer": "conv", "channels": 20, "kernel": 5, "padding": 0},
    {"layer": "relu"},
    {"layer": "max_pool", "size": 2},
    {"layer": "conv", "channels": 50, "kernel": 5, "padding": 0},
    {"layer": "relu"},
    {"layer": "max_pool", "size": 2},
    {"layer": "flatten"},
    {"layer": "dense", "units": 500},  # with no activation, as in the authors' code
    {"layer": "dense", "units": 1},
]
T_SHIRT = 0
ROWS = {"train": 60_000, "test": 10_000}
SUBSET_ROWS = {"train": 512, "test": 1_000}

SUBSET = Path(__file__).with_name("fashion_mnist_subset")
MIRRORS = (
    "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
    "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist"
    "/b2617bb6d3ffa2e429640350f613e3291e10b141/data/fashion",
)
#: Of the downloads. A copy that was packed anew is recognised by the hash of the prepared data.
CHECKSUMS = {
    "train-images-idx3": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "train-labels-idx1": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
    "t10k-images-idx3": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
}
SOURCES = {
    name: sources.Source(file, tuple(f"{site}/{file}" for site in MIRRORS), (sha256,))
    for name, sha256 in CHECKSUMS.items()
    for file in [f"{name}-ubyte.gz"]
}


def prepare(order: Order) -> Description:
    if order.smoke:
        paths = {name: SUBSET / source.name for name, source in SOURCES.items()}
    else:
        paths = fetch(order)
    for split, prefix in (("train", "train"), ("test", "t10k")):
        rows = (SUBSET_ROWS if order.smoke else ROWS)[split]
        images = _read_idx(paths[f"{prefix}-images-idx3"], (rows, 28, 28))
        classes = _read_idx(paths[f"{prefix}-labels-idx1"], (rows,))
        save_split(
            order.folder, split, classes == T_SHIRT, inputs=images[..., None], classes=classes
        )
    caveat = "a tiny subset" if order.smoke else ""
    return Description(NETWORK, "28 x 28 x 1", "MIT", caveat, positives=T_SHIRT)


def fetch(order: Order) -> dict[str, Path]:
    return sources.find_or_obtain(SOURCES, order)


def _read_idx(path: Path, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    with archives.opened(path) as stream:
        content = stream.read()
    header = struct.pack(f">HBB{len(shape)}I", 0, 0x08, len(shape), *shape)  # 0x08 means uint8
    if not content.startswith(header):
        raise DataError(f"{path} is not an IDX file of bytes with shape {shape}; get it again")
    if len(content) != len(header) + math.prod(shape):
        raise DataError(f"{path} is cut short or damaged (its size is wrong); get it again")
    return np.frombuffer(content, np.uint8, offset=len(header)).reshape(shape)
