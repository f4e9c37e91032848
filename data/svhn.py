"""SVHN's cropped digits (Netzer et al. 2011): the digit 1 against the other nine."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import sources
from data.colour_network import FEATURES, INPUT_SHAPE, NETWORK
from data.files.npy_writer import write_blocks
from data.files.progress import progress
from data.generated import smoke_data
from data.order import DataError, Description, Order
from data.prepared import save_split

POSITIVE_DIGIT, DIGITS = 1, 10
PARTS = {"train": ("train", "extra"), "test": ("test",)}
ROWS = {"train": 73_257, "extra": 531_131, "test": 26_032}
_BLOCK = 4_096

_ARCHIVED_AT = {"train": "20241223210216", "test": "20260203030601"}


def _mirrors(part: str) -> tuple[str, ...]:
    original = f"http://ufldl.stanford.edu/housenumbers/{part}_32x32.mat"
    copy = f"https://cseweb.ucsd.edu/~weijian/static/datasets/svhn/{part}_32x32.mat"
    # For a time that it lacks, the Wayback Machine redirects to its nearest copy.
    moment = _ARCHIVED_AT.get(part, _ARCHIVED_AT["train"])
    return original, copy, f"https://web.archive.org/web/{moment}id_/{original}"


SOURCES = {
    part: sources.Source(f"{part}_32x32.mat", _mirrors(part), (sha256,))
    for part, sha256 in {
        "train": "435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8",
        "extra": "a133a4beb38a00fcdda90c9489e0c04f900b660ce8a316a5e854838379a71eb3",
        "test": "cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b",
    }.items()
}


def prepare(order: Order) -> Description:
    if order.smoke:
        smoke_data.save_images(order.folder, 10, POSITIVE_DIGIT, DIGITS)
        caveat = smoke_data.CAVEAT
    else:
        paths = fetch(order)
        for split, parts in PARTS.items():
            digits: list[NDArray[Any]] = []
            shape = (sum(ROWS[part] for part in parts), *INPUT_SHAPE)
            blocks = progress(_blocks(paths, split, digits), "SVHN", "images", shape[0], len)
            write_blocks(order.folder / f"{split}_inputs.npy", shape, np.uint8, blocks)
            classes = (np.concatenate(digits) % DIGITS).astype(np.uint8)
            save_split(order.folder, split, classes == POSITIVE_DIGIT, classes=classes)
        official = all(SOURCES[part].is_official(path) for part, path in paths.items())
        caveat = "" if official else sources.UNOFFICIAL
    return Description(NETWORK, FEATURES, "non-commercial use", caveat, positives=POSITIVE_DIGIT)


def fetch(order: Order) -> dict[str, Path]:
    return sources.find_or_obtain(SOURCES, order)


def _blocks(
    paths: Mapping[str, Path], split: str, digits: list[NDArray[Any]]
) -> Iterator[NDArray[np.uint8]]:
    for part in PARTS[split]:
        images, own_digits = _read(paths[part], ROWS[part])
        digits.append(own_digits)
        yield from np.array_split(images, 1 + len(images) // _BLOCK)


def _read(path: Path, rows: int) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    from scipy.io.matlab import MatReadError, loadmat

    # SciPy has no one exception for a damaged file.
    damage = (MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error)
    try:
        content = loadmat(str(path), variable_names=("X", "y"))
    except (*damage, NotImplementedError) as error:
        raise DataError(
            f"{path} is cut short, damaged or no MATLAB 5 file ({error}); get it again"
        ) from None
    images, digits = (np.asarray(content.get(name, [])) for name in ("X", "y"))
    if images.shape != (*INPUT_SHAPE, rows) or images.dtype != np.uint8 or digits.size != rows:
        raise DataError(
            f"{path} should hold X, uint8 of shape {(*INPUT_SHAPE, rows)}, and {rows:,} labels y, "
            f"but has {images.dtype} of shape {images.shape} and {digits.size:,} labels; "
            "get the official file of cropped digits"
        )
    if not np.isin(digits, range(11)).all():  # the digit 0 is 10, and 0 in some copies
        raise DataError(f"{path} has labels that are no digits; get it again")
    return np.moveaxis(images, 3, 0), digits.ravel()
