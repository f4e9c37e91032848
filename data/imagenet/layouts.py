"""Finding ImageNet's images and their classes, in the layouts in which it is handed out."""

import io
import re
from pathlib import Path
from typing import NamedTuple

from data import sources
from data.files import archives
from data.files.progress import progress
from data.order import DataError, Order

_CLASS_FOLDER = re.compile(r"(?:^|/)(n\d{8})/")
_IMAGE_SUFFIXES = (".jpeg", ".jpg", ".png")
_TRAIN = (
    "train",
    "train.tar",
    "ILSVRC/Data/CLS-LOC/train",
    "ILSVRC2012_img_train",
    "ILSVRC2012_img_train.tar",
)
_VALIDATION = ("val", "val.tar", "ILSVRC2012_img_val", "ILSVRC2012_img_val.tar")
_DEVKIT = "ILSVRC2012_devkit_t12"
_KAGGLE_LABELS = "LOC_val_solution.csv"
ADVICE = (
    "ImageNet needs a registration at https://image-net.org/download.php, so it cannot be "
    "downloaded for you. Supply the folders train/ and val/, each with <class id>/*.JPEG; or "
    f"ILSVRC2012_img_train.tar, ILSVRC2012_img_val.tar and {_DEVKIT}.tar.gz."
)


class Picture(NamedTuple):
    wnid: str  # the class's id in WordNet
    name: str  # within the container
    container: Path  # a folder, or a plain tar
    offset: int  # within a tar
    size: int

    def read(self) -> bytes:
        if self.container.is_dir():
            return (self.container / self.name).read_bytes()
        with self.container.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.size)


def supplied(order: Order) -> Path:
    patterns = (*_TRAIN, "n" + "[0-9]" * 8, "*.tar", *_VALIDATION)
    return sources.supplied(order, *patterns, advice=ADVICE)


def locate(order: Order) -> tuple[list[Picture], list[Picture] | None]:
    """The training and the validation images. A collection with no split comes as the former."""
    path = supplied(order)
    if path.name.removesuffix(".tar") in ("train", "ILSVRC2012_img_train"):
        validation = next(filter(Path.exists, map(path.with_name, _VALIDATION)), None)
        if validation is None:
            raise DataError(f"{path} has no validation images beside it. {ADVICE}")
        return _labelled(_list(path), order), _labelled(_list(validation), order)
    if path.name in _VALIDATION:
        raise DataError(f"{path} has no training images beside it. {ADVICE}")
    if path.is_dir():
        return _labelled(_list(path.parent), order), None
    pictures = [p for tar in sorted(path.parent.glob("[!.]*.tar")) for p in _list(tar)]
    splits = [[p for p in pictures if f"/{name}/" in f"/{p.name}"] for name in ("train", "val")]
    if all(splits):
        return _labelled(splits[0], order), _labelled(splits[1], order)
    return _labelled(pictures, order), None


def _list(container: Path) -> list[Picture]:
    pictures = []
    files = archives.extents(container)
    for name, offset, size in progress(files, f"Listing {container}", "files"):
        if name.lower().endswith(_IMAGE_SUFFIXES):
            found = _CLASS_FOLDER.search(f"{container.stem}/{name}")
            pictures.append(Picture(found[1] if found else "", name, container, offset, size))
    if not pictures:
        raise DataError(f"{container} holds no images. {ADVICE}")
    return pictures


def _labelled(pictures: list[Picture], order: Order) -> list[Picture]:
    """Every picture with its class, in an order that does not depend on the layout."""
    classes = {} if all(picture.wnid for picture in pictures) else _validation_classes(order)
    for position, picture in enumerate(pictures):
        if not picture.wnid:
            if (wnid := classes.get(Path(picture.name).stem)) is None:
                raise DataError(
                    f"The class of {picture.name} in {picture.container} is unknown. Put each "
                    "image in a folder named by its class id, such as n01440764. For the official "
                    f"validation images, {_DEVKIT}.tar.gz or {_KAGGLE_LABELS} will do instead.\n"
                    + sources.by_hand(order, "that")
                )
            pictures[position] = picture._replace(wnid=wnid)
    return sorted(pictures, key=lambda picture: (picture.wnid, picture.name.rpartition("/")[2]))


def _validation_classes(order: Order) -> dict[str, str]:
    """The official validation images lie in one folder, and their classes in another file."""
    path = sources.find(order, f"{_DEVKIT}.tar.gz", f"{_DEVKIT}.tar", _DEVKIT, _KAGGLE_LABELS)
    if path is None:
        return {}
    try:
        return _kaggle_classes(path) if path.name == _KAGGLE_LABELS else _devkit_classes(path)
    except (KeyError, ValueError, IndexError, OSError) as error:
        raise DataError(f"{path} is not as it was published ({error!r}); get it again") from None


def _kaggle_classes(path: Path) -> dict[str, str]:
    """A row has an image's name, then its class and a box for each object of that class."""
    classes = {}
    for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
        name, wnid = re.search(r"ILSVRC2012_val_\d{8}", line), re.search(r"\bn\d{8}\b", line)
        if name and wnid:
            classes[name[0]] = wnid[0]
    if not classes:
        raise ValueError("no row has an image's name and a class id")
    return classes


def _devkit_classes(path: Path) -> dict[str, str]:
    from scipy.io import loadmat

    files = {Path(name).name: stream.read() for name, stream in archives.members(path)}
    synsets = loadmat(io.BytesIO(files["meta.mat"]), squeeze_me=True)["synsets"]
    wnids = {int(synset["ILSVRC2012_ID"]): str(synset["WNID"]) for synset in synsets}
    truth = files["ILSVRC2012_validation_ground_truth.txt"].split()
    return {f"ILSVRC2012_val_{row:08d}": wnids[int(own)] for row, own in enumerate(truth, 1)}
