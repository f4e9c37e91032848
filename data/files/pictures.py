"""A user's image files, as RGB of 8 bits."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps

from data.files.progress import say
from data.order import DataError

Span = tuple[float, float] | None  # the values that become black and white
_DEEP_GREY = ("I", "F")  # how Pillow's modes of more than 8 bits begin
_FEWEST_LEVELS = 64


def deep_span(paths: Iterable[Path]) -> Span:
    """The range that the deep grey images use. A camera of 12 bits fills little of 16."""
    greys, colours = [], []
    for path in paths:
        with _opened(path) as image:
            if image.mode.startswith(_DEEP_GREY):
                greys += [(values := np.asarray(image)).min(), values.max()]
            elif ";16" in str(image.tile):  # Pillow reads only their upper 8 bits
                colours.append((np.asarray(image.convert("RGB")).max(), path))
    if colours and max(colours)[0] < _FEWEST_LEVELS:
        raise DataError(f"{colours[0][1]} fills too little of its 16 bits a colour; save it with 8")
    if not greys:
        return None
    low, high = float(min(greys)), float(max(greys))
    say(f"In the images of more than 8 bits, {low:g} becomes black and {high:g} white")
    return low, high


def as_shown(path: Path, span: Span) -> Image.Image:
    """The image as a viewer shows it: upright, and on white."""
    with _opened(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if span and image.mode.startswith(_DEEP_GREY):
        if not np.isfinite(values := np.asarray(image)).all():
            raise DataError(f"{path} has pixels that are no finite numbers; fill them in")
        image = Image.fromarray(np.rint(np.interp(values, span, (0, 255))).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise DataError(
            f"{path} is no readable image ({error}); save it as PNG or JPEG, or remove it"
        ) from None
