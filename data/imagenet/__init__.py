"""ImageNet (Russakovsky et al. 2015): turtles against the rest, on a frozen network's features."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from data import backbones
from data.backbones import NETWORK
from data.files.progress import say
from data.generated import smoke_data
from data.imagenet import layouts
from data.imagenet.layouts import Picture
from data.order import DataError, Description, Order
from data.prepared import save_split

DEFAULT_BACKBONE = "google/efficientnet-b0"
INPUT_SHAPE = (1_280,)  # with the default backbone
LICENCE = "non-commercial research, after registration"
TURTLES = {
    "n01664065": "loggerhead",
    "n01665541": "leatherback turtle",
    "n01667114": "mud turtle",
    "n01667778": "terrapin",
    "n01669191": "box turtle",
}
ROWS = {"train": 1_281_167, "test": 50_000}  # the test set is the official validation set


def prepare(order: Order) -> Description:
    if order.smoke:
        return _prepare_stand_in(order)
    splits, caveats = _splits(order)
    backbone = backbones.load(order, DEFAULT_BACKBONE)
    backbone.positive_outputs = _turtle_outputs(backbone.model.config.id2label)
    if (name := backbone.facts["backbone"]) != DEFAULT_BACKBONE:
        caveats.insert(0, f"another backbone ({name})")
    if size := order.options.get("image_size"):
        caveats.append(f"images of {size} pixels")
    for split, pictures in splits.items():
        save_split(order.folder, split, np.array([p.wnid in TURTLES for p in pictures]))
    # The paper trains on the features as they are.
    made = backbones.save_features(
        order, backbone, splits, LICENCE, content=Picture.read, decode=_image, standardise=False
    )
    return replace(made, caveat="; ".join(caveats), positives=sorted(TURTLES))


def fetch(order: Order) -> None:
    """The backbone, if the user has supplied the images."""
    layouts.supplied(order)
    backbones.load(order, DEFAULT_BACKBONE)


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


def _image(picture: Picture) -> Any:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(picture.read())) as stored:
            return stored.convert("RGB")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise DataError(
            f"{picture.name} in {picture.container} is no readable image ({error}). "
            "Replace it and run again; the features computed so far are kept"
        ) from None


def _turtle_outputs(labels: Mapping[int, str]) -> list[int]:
    """By the model's own labels, since models number the classes differently."""
    names = {output: set(re.split(r"\s*,\s*", label.lower())) for output, label in labels.items()}
    found = [
        [output for output, own in names.items() if own & set(each)] for each in TURTLES.items()
    ]
    if all(len(outputs) == 1 for outputs in found):
        return [outputs[0] for outputs in found]
    say("The backbone is no classifier of ImageNet, so the method `pretrained` has no scores")
    return []


def _prepare_stand_in(order: Order) -> Description:
    smoke_data.save_vectors(order.folder, *INPUT_SHAPE, seed=1000)
    positive = np.load(order.folder / "test_labels.npy")
    logits = np.random.default_rng(0).normal(3.0 * positive - 3)
    np.save(order.folder / "test_pretrained.npy", 1 / (1 + np.exp(-logits)))
    return Description(NETWORK, f"{INPUT_SHAPE[0]:,}", LICENCE, smoke_data.CAVEAT)
