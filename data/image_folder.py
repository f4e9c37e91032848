"""A user's folder of images, with a subfolder for each class, named under `own_datasets`."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import backbones, colour_network
from data.files import pictures
from data.files.archives import walk
from data.files.progress import progress, say
from data.order import DataError, Description, Order
from data.own import LICENCE, SPLIT_SEED, named_errors, save_validation, share_to_test, words
from data.prepared import SPLITS, save_split
from dtp.detector.fitting.splits import divide

SIZE, SMALLEST = 32, 8  # pixels a side; the network halves them three times
#: Files that people keep beside their images. Any other must be one, or it would be lost unseen.
_BYSTANDERS = (".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml", ".xmp", ".yaml", ".yml")


@named_errors
def prepare(order: Order) -> Description:
    options, share = order.options, share_to_test(order.options)
    if not isinstance(size := options.get("size", SIZE), int) or size < SMALLEST:
        raise DataError(f"`size` is {size!r}; give a whole number of pixels from {SMALLEST}")
    positives = set(words(options, "positive"))
    own = _labelled_files(Path(options["path"]), positives)
    tested = (
        _labelled_files(Path(options["test_path"]), positives) if "test_path" in options else {}
    )
    files, positive = [*own, *tested], np.array([*own.values(), *tested.values()])
    span = pictures.deep_span(own) or pictures.deep_span(tested)
    pixels = np.empty((len(files), size, size, 3), np.uint8)
    for row, path in enumerate(progress(files, f"Reading {order.name}", "images", len(files))):
        pixels[row] = np.asarray(pictures.as_shown(path, span).resize((size, size)))
    hashes = np.array([hashlib.sha256(image.tobytes()).hexdigest() for image in pixels], "S")
    if len(both := np.intersect1d(hashes[positive], hashes[~positive])):
        first, second = (
            files[np.argmax((hashes == both[0]) & side)] for side in (positive, ~positive)
        )
        say(f"Images that are both positive and negative: {len(both):,}, as {first} and {second}")
    train, test = _split(hashes, positive, len(own), share)
    for split, rows in zip(SPLITS, (train, test), strict=True):
        if len(set(positive[rows])) < 2:
            raise DataError(
                f"the {split} set lacks a class. Equal images never stand in both sets, so add "
                "different images, positive and negative ones"
            )
        save_split(order.folder, split, positive[rows], inputs=pixels[rows])
    save_validation(order.folder, positive, train, None, hashes)
    if options.get("backbone"):  # from the files, which have more to show than the squares
        return backbones.save_features(
            order,
            backbones.load(order),
            {"train": [files[row] for row in train], "test": [files[row] for row in test]},
            LICENCE,
            content=lambda path: repr(span).encode() + path.read_bytes(),
            decode=lambda path: pictures.as_shown(path, span),
        )
    return Description(colour_network.NETWORK, f"{size} x {size} x 3", LICENCE)


def _split(hashes: NDArray[Any], positive: NDArray[Any], own: int, share: float) -> list[Any]:
    """The training and the test rows. Those from `own` on come from the test folder."""
    rows = np.lexsort((positive, hashes))  # by content, so that renaming a file changes no run
    if own == len(rows):
        test, train = divide(positive[rows], [(share, share)], SPLIT_SEED, groups=hashes[rows])
        return [rows[train], rows[test]]
    tested = np.isin(hashes, hashes[own:])
    if shared := tested[:own].sum():
        say(f"Left out of training, since the test set has them too: {shared:,} images")
    return [rows[~tested[rows]], rows[rows >= own]]


def _labelled_files(folder: Path, positives: set[str]) -> dict[Path, bool]:
    names = [name for name, entry in walk(folder) if not entry.is_dir()]
    names = [name for name in names if not name.lower().endswith(_BYSTANDERS)]
    if loose := [name for name in names if "/" not in name]:
        raise DataError(
            f"{folder / loose[0]} has no class; move it into the subfolder of its class"
        )
    classes = {folder / name: name.partition("/")[0] for name in names}
    if not positives or not positives < set(classes.values()):
        raise DataError(
            f"`positive` is {sorted(positives)}, but must name some, and not all, of the "
            f"subfolders of {folder} that hold images: {sorted(set(classes.values()))}. Quote a "
            "name such as '007' or 'yes'"
        )
    return {path: name in positives for path, name in classes.items()}
