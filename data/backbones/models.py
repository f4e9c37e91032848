"""Frozen, pretrained networks from `transformers`, which give an image or a text a vector."""

import glob
import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from PIL import Image
from torch import Tensor

from data import sources
from data.order import DataError, DataMissing, Order

MOST_TOKENS = 512
_SECONDS_TO_ANSWER = 10

Decode = Callable[[Any], Any]


class Backbone(ABC):
    """`fingerprint` names the weights and the preprocessing, wherever they were loaded from."""

    reads: str
    trial: Any  # a sample, on which an unsuitable model fails before any work
    model: Any

    def __init__(self, name: str, order: Order) -> None:
        self._order, self._offline = order, True
        given = Path(name).expanduser()
        folder = given if given.is_dir() else sources.find(order, glob.escape(given.name))
        place = str(folder or name)
        try:
            preprocessing = self._load(place) if folder else self._load_from_hub(name)
            # Without their names, which change between releases of `transformers`.
            weights = sorted(
                hashlib.sha256(w.numpy().data).hexdigest() for w in self.model.state_dict().values()
            )
            self.model.eval().to(order.device)
            self.outputs([self.trial], lambda sample: sample)
        except DataMissing:
            raise
        except Exception as error:  # each library that it passes through has its own
            raise DataError(f"{place} is no usable backbone for {self.reads}: {error}") from None
        content = json.dumps([weights, preprocessing], sort_keys=True)
        self.fingerprint = hashlib.sha256(content.encode()).hexdigest()
        named = {"backbone": name, "revision": _revision(place), "fingerprint": self.fingerprint}
        self.facts = named | preprocessing

    def outputs(self, samples: Sequence[Any], decode: Decode) -> dict[str, Any]:
        """Arrays by name, with a row for each sample."""
        size = 8 if self._order.device == "cpu" else 64  # a CPU is fastest within its cache
        with torch.inference_mode():
            parts = [
                self._batch(samples[i : i + size], decode) for i in range(0, len(samples), size)
            ]
        return {name: torch.cat([part[name] for part in parts]).cpu().numpy() for name in parts[0]}

    def _load_from_hub(self, name: str) -> dict[str, Any]:
        with suppress(OSError, ValueError):  # the cache lacks it, or a part of it
            return self._load(name)
        try:
            # Asked once first, because offline `transformers` would keep retrying for minutes.
            get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_SECONDS_TO_ANSWER)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}".strip().splitlines()[0]
            raise DataMissing(
                f"The backbone {name} is no folder, and could not be loaded from\n"
                f"  {constants.ENDPOINT}/{name}\n    ({reason})\n"
                + sources.by_hand(self._order, f"a folder {Path(name).name}/ with its files")
            ) from None
        self._offline = False
        return self._load(name)

    def _pretrained(self, loader: Any, place: str, **options: Any) -> Any:
        transformers.logging.disable_progress_bar()
        safe = {"local_files_only": self._offline, "trust_remote_code": False}
        return loader.from_pretrained(place, **safe, **options)

    def _load_model(self, loader: Any, place: str, unused: tuple[str, ...] = ()) -> None:
        options = {"dtype": torch.float32, "output_loading_info": True}
        self.model, report = self._pretrained(loader, place, **options)
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
            raise ValueError(f"it has no weights for {missing[0]}, which would be random")

    @abstractmethod
    def _load(self, place: str) -> dict[str, Any]:
        """Set `model`, and describe the preprocessing."""

    @abstractmethod
    def _batch(self, samples: Sequence[Any], decode: Decode) -> dict[str, Tensor]: ...


class ImageBackbone(Backbone):
    """The features are what a classifier's last layer is given, or else the pooled output."""

    reads, trial = "images", Image.new("RGB", (64, 64))
    positive_outputs: Sequence[int] = ()  # of a classifier; their probabilities are summed

    def _load(self, place: str) -> dict[str, Any]:
        # Pillow's resizing, whether or not torchvision is installed, so the features are the same.
        self._processor = self._pretrained(transformers.AutoImageProcessor, place, backend="pil")
        if self._processor.resample == Image.Resampling.NEAREST:  # the paper resized bilinearly
            self._processor.resample = Image.Resampling.BILINEAR
        self._size, self._options = self._order.options.get("image_size"), {}
        if self._size:
            self._processor.do_resize = self._processor.do_center_crop = False
        config = self._pretrained(transformers.AutoConfig, place)
        if "ForImageClassification" in str(config.architectures):
            self._load_model(transformers.AutoModelForImageClassification, place)
            self.model.classifier.register_forward_pre_hook(self._keep_features)
        else:
            self._load_model(transformers.AutoModel, place)
        if (
            self._size
            and "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        ):
            self._options = {"interpolate_pos_encoding": True}
        settings = json.loads(self._processor.to_json_string())
        return {"image_processor": settings, "image_size": self._size}

    def _batch(self, samples: Sequence[Any], decode: Decode) -> dict[str, Tensor]:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            pixels = torch.cat(list(pool.map(self._pixels, pool.map(decode, samples))))
        output = self.model(pixel_values=pixels.to(self._order.device), **self._options)
        found = {
            "features": (self._features if "logits" in output else output.pooler_output).flatten(1)
        }
        if self.positive_outputs:
            found["pretrained"] = summed_probability(output.logits.cpu(), self.positive_outputs)
        return found

    def _keep_features(self, _: object, inputs: tuple[Tensor, ...]) -> None:
        self._features = inputs[0]

    def _pixels(self, image: Image.Image) -> Any:
        if self._size:
            image = image.resize((self._size, self._size), Image.Resampling.BILINEAR)
        return self._processor(images=image, return_tensors="pt")["pixel_values"]


class TextBackbone(Backbone):
    """The features are the mean of the last layer over a text's tokens."""

    reads, trial = "text", "A short text."

    def _load(self, place: str) -> dict[str, Any]:
        self._tokenizer = self._pretrained(transformers.AutoTokenizer, place)
        self._load_model(transformers.AutoModel, place, unused=("pooler.",))
        self.model.pooler = None  # it may be random, and would then change the fingerprint
        positions = getattr(self.model.config, "max_position_embeddings", MOST_TOKENS)
        self._length = min(self._tokenizer.model_max_length, positions, MOST_TOKENS)
        tokenizer = self._tokenizer.backend_tokenizer.to_str().encode()
        return {"tokenizer": hashlib.sha256(tokenizer).hexdigest(), "most_tokens": self._length}

    def _batch(self, samples: Sequence[Any], decode: Decode) -> dict[str, Tensor]:
        options = {"padding": True, "truncation": True, "max_length": self._length}
        tokens = self._tokenizer(list(map(decode, samples)), return_tensors="pt", **options)
        states = self.model(**tokens.to(self._order.device)).last_hidden_state
        mask = tokens["attention_mask"][..., None]
        return {"features": (states * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1)}


def summed_probability(logits: Tensor, outputs: Sequence[int]) -> Tensor:
    # In float32 the most confident images would all tie at 1, and the top is what is measured.
    return logits.double().softmax(dim=1)[:, list(outputs)].sum(dim=1)


def _revision(place: str) -> str | None:
    """The hub's commit, after which its cache names the model's folder."""
    config = None if Path(place).is_dir() else try_to_load_from_cache(place, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None
