"""A user's folder of images, with a subfolder for each class, named under `own_datasets`."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from data import colour_network
from data.files import pictures
from data.files.archives import walk
from data.files.progress import progress, say
from data.order import DataError, Description, Order
from data.own import LICENCE, SPLIT_SEED, named_errors, save_validation, share_to_test, words
from data.prepared import save_split
from dtp.detector.fitting.splits import divide

SIZE, SMALLEST = 32, 8  # pixels a side; the network halves them three times
#: Files that people keep beside their images. Any other must be one, or it would be lost unseen.
_BYSTANDERS = (".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml", ".xmp", ".yaml", ".yml")


@dataclass(frozen=True)
class Images:
    pixels: NDArray[np.uint8]
    positive: NDArray[np.bool_]
    hashes: NDArray[np.bytes_]  # of the pixels
    span: pictures.Span

    def __getitem__(self, rows: NDArray[Any]) -> "Images":
        return Images(self.pixels[rows], self.positive[rows], self.hashes[rows], self.span)


def prepare(order: Order) -> Description:
    with named_errors(order):
        if not isinstance(size := order.options.get("size", SIZE), int) or size < SMALLEST:
            raise DataError(f"`size` is {size!r}; give a whole number of pixels from {SMALLEST}")
        splits = _splits(order.options, size)
    for split, images in splits.items():
        save_split(order.folder, split, images.positive, inputs=images.pixels)
    train = splits["train"]
    save_validation(order.folder, train.positive, np.arange(len(train.hashes)), None, train.hashes)
    return Description(colour_network.NETWORK, f"{size} x {size} x 3", LICENCE)


def _splits(options: Mapping[str, Any], size: int) -> dict[str, Images]:
    share, positives = share_to_test(options), set(words(options, "positive"))
    images = _read(Path(options["path"]), positives, size)
    if "test_path" in options:
        test = _read(Path(options["test_path"]), positives, size, images.span)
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


def _read(folder: Path, positives: set[str], size: int, span: pictures.Span = None) -> Images:
    files = [Path(entry) for _, entry in walk(folder) if not entry.is_dir()]
    files = [path for path in files if not path.name.lower().endswith(_BYSTANDERS)]
    if loose := [path for path in files if path.parent == folder]:
        raise DataError(f"{loose[0]} has no class; move it into the subfolder of its class")
    classes = [path.relative_to(folder).parts[0] for path in files]
    if not positives or not positives < set(classes):
        raise DataError(
            f"`positive` is {sorted(positives)}, but must name some, and not all, of the "
            f"subfolders of {folder} that hold images: {sorted(set(classes))}. Quote a name "
            "such as '007' or 'yes'"
        )
    span = span or pictures.deep_span(files)
    pixels = np.empty((len(files), size, size, 3), np.uint8)
    for row, path in enumerate(progress(files, f"Reading {folder}", "images", len(files))):
        pixels[row] = pictures.as_shown(path, span).resize((size, size), Image.Resampling.BICUBIC)
    hashes = np.array([hashlib.sha256(image.tobytes()).hexdigest() for image in pixels], "S")
    positive = np.array([name in positives for name in classes])
    if len(both := np.intersect1d(hashes[positive], hashes[~positive])):
        equal = hashes == both[0]
        first, second = (files[np.argmax(equal & side)] for side in (positive, ~positive))
        say(f"Images that are both positive and negative: {len(both):,}, as {first} and {second}")
    # In the order of their content, so that renaming a file changes no run.
    return Images(pixels, positive, hashes, span)[np.lexsort((positive, hashes))]
