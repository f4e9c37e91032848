"""FashionMNIST (Xiao, Rasul and Vollgraf 2017): T-shirts against the other nine classes."""

import hashlib
import math
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data import sources
from data.files import archives
from data.order import DataError, Description, Order
from data.positive_class import positive_class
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
T_SHIRT, CLASSES = 0, 10
ROWS = {"train": 60_000, "test": 10_000}
SUBSET_ROWS = {"train": 512, "test": 1_000}

SUBSET = Path(__file__).with_name("fashion_mnist_subset")
MIRRORS = (
    "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
    "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist"
    "/b2617bb6d3ffa2e429640350f613e3291e10b141/data/fashion",
)
#: The sha256 of each download, and of its content, which survives being packed anew.
CHECKSUMS = {
    "train-images-idx3-ubyte": (
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    ),
    "train-labels-idx1-ubyte": (
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    ),
    "t10k-images-idx3-ubyte": (
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    ),
    "t10k-labels-idx1-ubyte": (
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
}
SOURCES = {
    name: sources.Source(f"{name}.gz", tuple(f"{site}/{name}.gz" for site in MIRRORS), (packed,))
    for name, (packed, _) in CHECKSUMS.items()
}


def prepare(order: Order) -> Description:
    positive, other_class = positive_class(order, T_SHIRT, CLASSES)
    if order.smoke:
        paths = {name: SUBSET / source.name for name, source in SOURCES.items()}
    else:
        paths = fetch(order)
    official = True
    for split, prefix in (("train", "train"), ("test", "t10k")):
        rows = (SUBSET_ROWS if order.smoke else ROWS)[split]
        arrays = []
        for kind, shape in (("images-idx3", (rows, 28, 28)), ("labels-idx1", (rows,))):
            name = f"{prefix}-{kind}-ubyte"
            with archives.opened(paths[name]) as stream:
                content = stream.read()
            arrays.append(_parse_idx(content, shape, paths[name]))
            official &= hashlib.sha256(content).hexdigest() == CHECKSUMS[name][1]
        images, classes = arrays
        save_split(order.folder, split, classes == positive, inputs=images[..., None])
    caveat = "a tiny subset" if order.smoke else "" if official else sources.UNOFFICIAL
    caveat = "; ".join(filter(None, [caveat, other_class]))
    return Description(NETWORK, "28 x 28 x 1", "MIT", caveat)


def fetch(order: Order) -> dict[str, Path]:
    return sources.find_or_obtain(SOURCES, order)


def _parse_idx(content: bytes, shape: tuple[int, ...], path: Path) -> NDArray[np.uint8]:
    header = struct.pack(f">HBB{len(shape)}I", 0, 0x08, len(shape), *shape)  # 0x08 means uint8
    if not content.startswith(header):
        raise DataError(f"{path} is not an IDX file of bytes with shape {shape}; get it again")
    if len(content) != len(header) + math.prod(shape):
        raise DataError(f"{path} is cut short or damaged (its size is wrong); get it again")
    return np.frombuffer(content, np.uint8, offset=len(header)).reshape(shape)
