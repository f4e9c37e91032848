"""A frozen network's features as a dataset's inputs, computed in shards that survive a kill."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from data.files.npy_writer import write_blocks
from data.files.progress import progress
from data.order import DataError, Description, Order
from data.prepared import SPLITS, identify
from dtp.records.files import atomic, locked

if TYPE_CHECKING:
    from data.backbones.models import Backbone

NETWORK = [{"layer": "dense", "units": 1}]
SHARD = 1_024  # samples; the most that an interruption can lose
#: A feature is scaled as if it varied at least this share of the mean, or its rounding would count.
LEAST_SPREAD = 0.01
#: Part of the data's hash. Raise it when an edit makes other features of the same samples.
VERSION = 1


def load(order: Order, default: str = "", *, text: bool = False) -> Any:
    from data.backbones import models

    kind = models.TextBackbone if text else models.ImageBackbone
    return kind(order.options.get("backbone") or default, order)


def save_features(
    order: Order,
    backbone: "Backbone",
    samples: Mapping[str, Any],
    licence: str,
    *,
    content: Callable[[Any], bytes] = str.encode,
    decode: Callable[[Any], Any] = str,
    standardise: bool = True,
) -> Description:
    """Write each split's inputs. A sample has a `content`, and `decode` gives its image or text."""
    # Outside the prepared folder, whose name changes when a file is mended.
    scratch = order.folder.parent / f".shards-{order.name}-{backbone.fingerprint[:16]}"
    with locked(Path(f"{scratch}.lock")):
        shards: dict[str, list[Path]] = {split: [] for split in SPLITS}
        for split in SPLITS:
            for own in _in_shards(samples[split], f"Features of {order.name}, {split}"):
                digests = b"".join(hashlib.sha256(content(sample)).digest() for sample in own)
                path = scratch / f"{hashlib.sha256(digests).hexdigest()[:24]}.npz"
                if not path.exists():
                    with atomic(path) as temporary:
                        np.savez(temporary, **backbone.outputs(own, decode))
                shards[split].append(path)
        width = _join(order.folder, shards, standardise)
        shutil.rmtree(scratch)
    sources = [[path.stem for path in shards[split]] for split in SPLITS]
    origin = VERSION, sources, backbone.fingerprint, standardise
    made_from = hashlib.sha256(repr(origin).encode()).hexdigest()
    features = f"{width:,} from {backbone.facts['backbone']}"
    return Description(NETWORK, features, licence, made_with=backbone.facts, made_from=made_from)


def from_images(order: Order, images: Description) -> Description:
    """Replace the images that a dataset's module wrote by their features."""
    from PIL import Image

    paths = {split: order.folder / f"{split}_inputs.npy" for split in SPLITS}
    pixels = {split: np.load(path, mmap_mode="r") for split, path in paths.items() if path.exists()}
    if not pixels or pixels["train"].ndim != 4:
        raise DataError(f"{order.name} has no images for a backbone to read; leave out `backbone`")

    def decode(image: NDArray[np.uint8]) -> Image.Image:
        return Image.fromarray(image[..., 0] if image.shape[2] == 1 else image).convert("RGB")

    caveats = [identify(order.folder, order.name, images)["caveat"]]
    caveats.append(f"features of {order.options['backbone']}")
    made = save_features(order, load(order), pixels, images.licence, content=bytes, decode=decode)
    return replace(made, caveat="; ".join(filter(None, caveats)), positives=images.positives)


def _in_shards(samples: Sequence[Any], label: str) -> Iterator[Sequence[Any]]:
    shards = (samples[start : start + SHARD] for start in range(0, len(samples), SHARD))
    return progress(shards, label, "samples", len(samples), len)


def _join(folder: Path, shards: Mapping[str, list[Path]], standardise: bool) -> int:
    def read(split: str, name: str = "features") -> Iterator[NDArray[np.float64]]:
        return (np.load(path)[name].astype(np.float64) for path in shards[split])

    rows = {split: sum(map(len, read(split))) for split in SPLITS}
    width = next(read("test")).shape[1]
    mean, spread = np.zeros(width), np.ones(width)
    if standardise:
        mean += sum(block.sum(axis=0) for block in read("train")) / rows["train"]
        squares = sum(((block - mean) ** 2).sum(axis=0) for block in read("train"))
        spread = np.sqrt(squares / rows["train"])
        spread = spread.clip(LEAST_SPREAD * spread.mean() or 1)
        np.savez(folder / "scaling.npz", mean=mean, spread=spread)
    for split in SPLITS:
        blocks = ((block - mean) / spread for block in read(split))
        (folder / f"{split}_inputs.npy").unlink(missing_ok=True)  # the images may still be mapped
        write_blocks(folder / f"{split}_inputs.npy", (rows[split], width), np.float32, blocks)
    if "pretrained" in np.load(shards["test"][0]):
        np.save(folder / "test_pretrained.npy", np.concatenate(list(read("test", "pretrained"))))
    return int(width)
