"""SVHN's cropped digits (Netzer et al. 2011): the digit 1 against the other nine."""

import tempfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import colour_network, sources
from data.files.npy_writer import write_blocks
from data.files.progress import Progress
from data.generated import smoke_data
from data.order import DataError, Description, Order
from data.positive_class import positive_class
from data.prepared import save_split

INPUT_SHAPE = colour_network.INPUT_SHAPE
NETWORK = colour_network.NETWORK
POSITIVE_DIGIT, DIGITS = 1, 10
PARTS = {"train": ("train", "extra"), "test": ("test",)}
ROWS = {"train": 73_257, "extra": 531_131, "test": 26_032}
SMOKE_ROWS = {"train": 64, "extra": 96, "test": 128}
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
    positive, other_class = positive_class(order, POSITIVE_DIGIT, DIGITS)
    if order.smoke:
        with tempfile.TemporaryDirectory() as scratch:
            _convert(_stand_in(Path(scratch), positive), SMOKE_ROWS, order.folder, positive)
        caveat = smoke_data.CAVEAT
    else:
        paths = fetch(order)
        _convert(paths, ROWS, order.folder, positive)
        official = all(SOURCES[part].is_official(path) for part, path in paths.items())
        caveat = "" if official else sources.UNOFFICIAL
    caveat = "; ".join(filter(None, [caveat, other_class]))
    return Description(
        NETWORK, colour_network.FEATURES, "non-commercial use", caveat, positives=positive
    )


def fetch(order: Order) -> dict[str, Path]:
    return sources.find_or_obtain(SOURCES, order)


def _convert(
    paths: Mapping[str, Path], rows: Mapping[str, int], folder: Path, positive: int
) -> None:
    def blocks(parts: tuple[str, ...], digits: list[NDArray[Any]]) -> Iterator[NDArray[np.uint8]]:
        for part in parts:
            images, own_digits = _read(paths[part], rows[part])
            digits.append(own_digits)
            for start in range(0, len(images), _BLOCK):
                block = images[start : start + _BLOCK]
                yield block
                progress.update(len(block))

    with Progress("SVHN", sum(rows.values()), "images") as progress:
        for split, parts in PARTS.items():
            digits: list[NDArray[Any]] = []
            shape = (sum(rows[part] for part in parts), *INPUT_SHAPE)
            write_blocks(folder / f"{split}_inputs.npy", shape, np.uint8, blocks(parts, digits))
            save_split(folder, split, np.concatenate(digits) % DIGITS == positive)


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


def _stand_in(folder: Path, digit: int) -> dict[str, Path]:
    from scipy.io import savemat

    random = np.random.default_rng(10)
    paths = {part: folder / source.name for part, source in SOURCES.items()}
    for part, rows in SMOKE_ROWS.items():
        positive = smoke_data.labels(rows, random)
        images = np.moveaxis(smoke_data.images(positive, random), 0, 3)
        digits = (digit - 1 + np.where(positive, 0, random.integers(1, 10, rows))) % DIGITS + 1
        savemat(paths[part], {"X": images, "y": digits[:, None].astype(np.uint8)})
    return paths
