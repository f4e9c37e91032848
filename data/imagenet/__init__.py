"""ImageNet (Russakovsky et al. 2015): turtles against the rest, on a frozen network's features."""

import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data.files.npy_writer import write_blocks
from data.files.progress import progress
from data.generated import smoke_data
from data.imagenet import layouts
from data.imagenet.layouts import Picture
from data.order import DataError, Description, Order
from data.prepared import save_split
from dtp.records.files import atomic

if TYPE_CHECKING:
    from data.imagenet.backbone import Backbone

DEFAULT_BACKBONE = "google/efficientnet-b0"
INPUT_SHAPE = (1_280,)  # with the default backbone
NETWORK = [{"layer": "dense", "units": 1}]
LICENCE = "non-commercial research, after registration"
TURTLES = {
    "n01664065": "loggerhead",
    "n01665541": "leatherback turtle",
    "n01667114": "mud turtle",
    "n01667778": "terrapin",
    "n01669191": "box turtle",
}
ROWS = {"train": 1_281_167, "test": 50_000}  # the test set is the official validation set
SHARD = 2_048  # images; the most that an interruption can lose


def prepare(order: Order) -> Description:
    if order.smoke:
        return _prepare_stand_in(order.folder)
    splits, caveats = _splits(order)
    backbone = _backbone(order)
    if (name := backbone.facts["backbone"]) != DEFAULT_BACKBONE:
        caveats.insert(0, f"another backbone ({name})")
    scratch = order.folder / ".shards"
    shards = {split: list(_shards(own, backbone, scratch)) for split, own in splits.items()}
    width = np.load(shards["test"][0])["features"].shape[1]
    for split, pictures in splits.items():
        blocks = (np.load(shard)["features"] for shard in shards[split])
        write_blocks(order.folder / f"{split}_inputs.npy", (len(pictures), width), "f4", blocks)
        save_split(order.folder, split, np.array([p.wnid in TURTLES for p in pictures]))
    pretrained = np.concatenate([np.load(shard)["pretrained"] for shard in shards["test"]])
    np.save(order.folder / "test_pretrained.npy", pretrained)
    shutil.rmtree(scratch)
    caveat = "; ".join(caveats)
    return Description(NETWORK, f"{width:,}", LICENCE, caveat, backbone.facts, sorted(TURTLES))


def fetch(order: Order) -> None:
    """The backbone, if the user has supplied the images."""
    layouts.supplied(order)
    _backbone(order)


def _backbone(order: Order) -> "Backbone":
    from data.imagenet.backbone import Backbone

    return Backbone(order.options.get("backbone") or DEFAULT_BACKBONE, order, TURTLES)


def _splits(order: Order) -> tuple[dict[str, list[Picture]], list[str]]:
    train, test = layouts.locate(order)
    container = train[0].container
    count = f"{len(train) + len(test or []):,} images"
    if test is None:
        turtles = [picture for picture in train if picture.wnid in TURTLES]
        others = [picture for picture in train if picture.wnid not in TURTLES]
        train, test = turtles[::2] + others[::2], turtles[1::2] + others[1::2]
        caveats = [f"not the whole of ImageNet ({count}, split in half here)"]
    else:
        whole = {"train": len(train), "test": len(test)} == ROWS
        caveats = [] if whole else [f"not the whole of ImageNet ({count})"]
    splits = {"train": train, "test": test}
    for split, pictures in splits.items():  # now, and not after hours of computing
        if len({picture.wnid in TURTLES for picture in pictures}) < 2:
            raise DataError(
                f"The {split} set from {container} needs images of turtles "
                f"({', '.join(TURTLES)}) and of other classes; add some"
            )
    return splits, caveats


def _shards(pictures: list[Picture], backbone: "Backbone", folder: Path) -> Iterator[Path]:
    """Compute the shards that are missing. Each is named after its images and the weights."""
    shards = [pictures[start : start + SHARD] for start in range(0, len(pictures), SHARD)]
    for own in progress(shards, "ImageNet's features", "images", len(pictures), len):
        listing = repr([(picture.name, picture.size) for picture in own]).encode()
        path = folder / f"{hashlib.sha256(backbone.fingerprint + listing).hexdigest()[:24]}.npz"
        if not path.exists():
            starts = range(0, len(own), backbone.batch)
            batches = [backbone(own[first : first + backbone.batch]) for first in starts]
            features, pretrained = map(np.concatenate, zip(*batches, strict=True))
            with atomic(path) as temporary:
                np.savez(temporary, features=features, pretrained=pretrained)
        yield path


def _prepare_stand_in(folder: Path) -> Description:
    random = np.random.default_rng(1000)
    direction = random.standard_normal(INPUT_SHAPE)
    for split, rows in smoke_data.ROWS.items():
        positive = smoke_data.labels(rows, random)
        inputs = random.standard_normal((rows, *INPUT_SHAPE)) + np.outer(positive, direction) / 4
        save_split(folder, split, positive, inputs=inputs.astype(np.float32))
        if split == "test":
            logits = 3 * positive - 3 + random.standard_normal(rows)
            np.save(folder / "test_pretrained.npy", 1 / (1 + np.exp(-logits)))
    return Description(NETWORK, f"{INPUT_SHAPE[0]:,}", LICENCE, smoke_data.CAVEAT)
