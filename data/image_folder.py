"""A user's folder of images, with a subfolder for each class, named under `own_datasets`."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from data import colour_network
from data.files.archives import is_clutter
from data.files.progress import Progress, say
from data.order import DataError, Description, Order
from data.own import LICENCE, SPLIT_SEED, share_to_test
from data.prepared import save_split
from dtp.detector.fitting.splits import divide
from dtp.detector.tables.table import cell_text

SIZE, SMALLEST = 32, 8  # pixels a side; the network halves them three times
#: Files that people keep beside their images. Any other must be one, or it would be lost unseen.
_BYSTANDERS = (".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml", ".xmp", ".yaml", ".yml")


@dataclass(frozen=True)
class Images:
    pixels: NDArray[np.uint8]
    positive: NDArray[np.bool_]
    hashes: NDArray[np.bytes_]  # of the pixels

    def __getitem__(self, rows: NDArray[Any]) -> "Images":
        return Images(self.pixels[rows], self.positive[rows], self.hashes[rows])


def prepare(order: Order) -> Description:
    try:
        size = _size(order.options)
        splits = _splits(order.options, size)
    except OSError as error:
        remedy = "check the path and its permissions"
        raise DataError(f"own_datasets: {order.name}: {error}; {remedy}") from None
    except DataError as error:
        raise DataError(f"own_datasets: {order.name}: {error}") from None
    for split, images in splits.items():
        save_split(order.folder, split, images.positive, inputs=images.pixels)
    return Description(colour_network.NETWORK, f"{size} x {size} x 3", LICENCE)


def _size(options: Mapping[str, Any]) -> int:
    size = options.get("size", SIZE)
    if not isinstance(size, int) or size < SMALLEST:
        raise DataError(f"`size` is {size!r}; give a whole number of pixels from {SMALLEST}")
    return size


def _splits(options: Mapping[str, Any], size: int) -> dict[str, Images]:
    share, named = share_to_test(options), options.get("positive", [])
    # YAML makes numbers of names such as 3.
    positives = {cell_text(name) for name in (named if isinstance(named, list) else [named])}
    images = _read(Path(options["path"]), positives, size)
    if "test_path" in options:
        test = _read(Path(options["test_path"]), positives, size)
        tested = np.isin(images.hashes, test.hashes)
        if tested.any():
            say(f"Left out of training, since the test set has them too: {tested.sum():,} images")
        splits = {"train": images[~tested], "test": test}
    else:
        parts = divide(images.positive, [(share, share)], SPLIT_SEED, groups=images.hashes)
        splits = {"train": images[parts[1]], "test": images[parts[0]]}
    for split, own in splits.items():
        if own.positive.all() or not own.positive.any():
            raise DataError(
                f"the {split} set lacks a class. Equal images never stand in both sets, so add "
                "different images, positive and negative ones"
            )
    return splits


def _read(folder: Path, positives: set[str], size: int) -> Images:
    files = sorted(_files(folder))
    if loose := [path for path in files if path.parent == folder]:
        raise DataError(f"{loose[0]} has no class; move it into the subfolder of its class")
    classes = [path.relative_to(folder).parts[0] for path in files]
    if not positives or not positives < set(classes):
        raise DataError(
            f"`positive` is {sorted(positives)}, but must name some, and not all, of the "
            f"subfolders of {folder} that hold images: {sorted(set(classes))}. Quote a name "
            "such as '007' or 'yes'"
        )
    pixels = np.empty((len(files), size, size, 3), np.uint8)
    with Progress(f"Reading {folder}", len(files), "images") as progress:
        for row, path in enumerate(files):
            pixels[row] = _pixels(path, size)
            progress.update(1)
    hashes = np.array([hashlib.sha256(image.tobytes()).hexdigest() for image in pixels], "S")
    positive = np.array([name in positives for name in classes])
    if len(both := np.intersect1d(hashes[positive], hashes[~positive])):
        equal = hashes == both[0]
        first, second = (files[np.argmax(equal & side)] for side in (positive, ~positive))
        say(f"Images that are both positive and negative: {len(both):,}, as {first} and {second}")
    # In the order of their content, so that renaming a file changes no run.
    return Images(pixels, positive, hashes)[np.lexsort((positive, hashes))]


def _files(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if is_clutter(entry.name):
                continue
            if entry.is_dir():
                yield from _files(Path(entry.path))
            elif not entry.name.lower().endswith(_BYSTANDERS):
                yield Path(entry.path)


def _pixels(path: Path, size: int) -> NDArray[np.uint8]:
    """The image as a viewer shows it, upright and on white, squashed to a square."""
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise DataError(
            f"{path} is no readable image ({error}); save it as PNG or JPEG, or remove it"
        ) from None
    if image.mode.startswith("I;16"):  # Pillow would clip these at 255, to plain white
        image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
    elif image.mode in ("I", "F", "LAB"):
        raise DataError(f"{path} holds no plain grey or colour values; save it as PNG or JPEG")
    white = Image.new("RGBA", image.size, "white")
    flat = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return np.asarray(flat.resize((size, size), Image.Resampling.BICUBIC))
