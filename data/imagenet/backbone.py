"""A frozen, pretrained image classifier from `transformers`: its features and its own answer."""

import glob
import hashlib
import io
import json
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from numpy.typing import NDArray
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForImageClassification
from transformers.utils import logging

from data import sources
from data.imagenet.layouts import Picture
from data.order import DataError, DataMissing, Order

_SECONDS_TO_ANSWER = 10


class Backbone:
    def __init__(self, name: str, order: Order, positives: Mapping[str, str]) -> None:
        """`positives` gives the name of each positive class, by its id in WordNet."""
        self._model, self._processor = _load(name, order)
        if not hasattr(self._model, "classifier"):
            raise DataError(f"The backbone {name} has no layer `classifier`; choose another")
        self._positive = _outputs_of(positives, self._model.config.id2label, name)
        self.fingerprint = _fingerprint(self._model, self._processor)
        self.facts = {
            "backbone": name,
            "revision": _revision(self._model.name_or_path),
            "fingerprint": self.fingerprint.hex(),
            "image_processor": json.loads(self._processor.to_json_string()),
        }
        self._device = order.device
        self.batch = 4 if order.device == "cpu" else 64  # a CPU is fastest within its cache
        self._model.eval().to(self._device)
        # The pooled features are what the last layer is given, so one pass yields both.
        self._model.classifier.register_forward_pre_hook(self._keep_features)
        self._features = torch.empty(0)

    def __call__(
        self, pictures: Sequence[Picture]
    ) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """Each picture's features, and its summed probability of the positive classes."""
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            pixels = torch.cat(list(pool.map(self._pixels, pictures)))
        with torch.inference_mode():
            logits = self._model(pixel_values=pixels.to(self._device)).logits.cpu()
        return self._features.cpu().numpy(), summed_probability(logits, self._positive)

    def _keep_features(self, _: object, inputs: tuple[torch.Tensor, ...]) -> None:
        self._features = inputs[0].flatten(1)

    def _pixels(self, picture: Picture) -> torch.Tensor:
        try:
            with Image.open(io.BytesIO(picture.read())) as stored:
                image = stored.convert("RGB")
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise DataError(
                f"{picture.name} in {picture.container} is no readable image ({error}). "
                "Replace it and run again; the features computed so far are kept"
            ) from None
        pixels: torch.Tensor = self._processor(images=image, return_tensors="pt")["pixel_values"]
        return pixels


def summed_probability(logits: torch.Tensor, outputs: list[int]) -> NDArray[np.float64]:
    # In float32 the most confident images would all tie at 1, and the top is what is measured.
    return logits.double().softmax(dim=1)[:, outputs].sum(dim=1).numpy()


def _outputs_of(classes: Mapping[str, str], labels: Mapping[int, str], backbone: str) -> list[int]:
    """The classes' outputs, by the model's own labels, since models number them differently."""
    names = {output: re.split(r"\s*,\s*", label.lower()) for output, label in labels.items()}
    outputs = []
    for wnid, name in classes.items():
        found = [output for output, own in names.items() if name in own or wnid in own]
        if len(found) != 1:
            raise DataError(
                f"The backbone {backbone} has {len(found)} outputs labelled {name!r} or {wnid}, "
                "where there should be one; choose a classifier of ImageNet"
            )
        outputs += found
    return outputs


def _fingerprint(model: Any, processor: Any) -> bytes:
    digest = hashlib.sha256(processor.to_json_string().encode())
    for tensor in model.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    return digest.digest()


def _revision(loaded_from: str) -> str | None:
    """The hub's commit, after which its cache names the model's folder."""
    config = (
        None if Path(loaded_from).is_dir() else try_to_load_from_cache(loaded_from, "config.json")
    )
    return Path(config).parent.name if isinstance(config, str) else None


def _load(name: str, order: Order) -> tuple[Any, Any]:
    """From a folder, a copy placed by hand, the hub's cache, or else the hub."""
    given = Path(name).expanduser()
    if folder := given if given.is_dir() else sources.find(order, glob.escape(given.name)):
        try:
            return _from_pretrained(str(folder), local_files_only=True)
        except Exception as error:  # each library that it passes through has its own
            raise DataError(f"{folder} holds no usable image classifier: {error}") from None
    try:
        return _from_pretrained(name, local_files_only=True)
    except (OSError, ValueError):
        pass
    try:
        # Asked once first, because offline `transformers` would keep retrying for minutes.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_SECONDS_TO_ANSWER)
        return _from_pretrained(name)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".strip().splitlines()[0]
        raise DataMissing(
            f"The backbone {name} is no folder, and could not be loaded from\n"
            f"  {constants.ENDPOINT}/{name}\n    ({reason})\n"
            + sources.by_hand(order, f"a folder {given.name}/ with its files")
        ) from None


def _from_pretrained(name: str, *, local_files_only: bool = False) -> tuple[Any, Any]:
    logging.disable_progress_bar()
    options = {"local_files_only": local_files_only, "trust_remote_code": False}
    # Pillow's resizing, whether or not torchvision is installed, so the features are the same.
    processor = AutoImageProcessor.from_pretrained(name, backend="pil", **options)
    if processor.resample == Image.Resampling.NEAREST:  # EfficientNet's; the paper's is bilinear
        processor.resample = Image.Resampling.BILINEAR
    model, report = AutoModelForImageClassification.from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **options
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"it has no weights for {missing[0]}, which would be random")
    return model, processor
