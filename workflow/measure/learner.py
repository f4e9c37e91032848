"""The learner of a method on a prepared dataset."""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any, cast

import torch
from numpy.typing import NDArray

from data.prepared import Prepared
from dtp.base_loss import Loss
from dtp.losses.gathering import process_count
from dtp.records.records import Arrays
from dtp.sampling import Rows
from dtp.trainer.learner import Fetch, Learner, fetch_among, seeded
from dtp.trainer.networks import convolution_path
from dtp.trainer.own_network import imported
from dtp.trainer.recipe import Recipe
from dtp.trainer.stack import Stack
from workflow.identity import hashed_source
from workflow.measure.migration import from_tensorflow
from workflow.methods import METHODS
from workflow.running.machine import Machine, SkipError, describe
from workflow.running.torch_device import torch_device

JobSettings = Mapping[str, Any]


class DatasetLearner(Learner):
    def __init__(
        self, settings: JobSettings, data: Prepared, machine: Machine, rows: Rows | None = None
    ) -> None:
        """With `rows`, it trains on those rows of the training set alone, numbered from 0."""
        data = data.task(settings)
        self.data, self._machine, kind = data, machine, data.facts["kind"]
        recipe = Recipe.from_settings(settings)
        device = torch_device(machine, recipe.precision)
        with seeded(recipe.seed):
            model, loss = _module(kind).build_network(settings, data, device), make_loss(settings)
        fetch = fetch_among(_opened(kind, data.folder, "train", device), rows, device)
        self.labels = data.array("train", "labels")[slice(None) if rows is None else rows]
        fixed = kind == "arrays"
        super().__init__(model, loss, fetch, recipe, device, fixed_shapes=fixed, labels=self.labels)

    def score_split(self, split: str, rows: Rows | None = None) -> NDArray[Any]:
        fetch = _opened(self.data.facts["kind"], self.data.folder, split, self.device)
        count = self.data.facts["counts"][split]["rows"] if rows is None else len(rows)
        return self.scores(fetch_among(fetch, rows, self.device), count)

    def restore(self, state: Arrays) -> None:
        if "0" in state:
            state = from_tensorflow(state, self.state(), len(self.data.facts["network"]))
        super().restore(state)

    def network(self) -> dict[str, Any]:
        """What `dtp.load_network` needs to build the network again."""
        model: Any = self.model
        if self.data.facts["kind"] == "documents":
            return {"hmil": self.data.facts["network"]}
        return dict(model.description(self.weights()))

    def hardware(self) -> dict[str, object]:
        with self.autocast():
            found: dict[str, Any] = {"convolution": convolution_path(self.model)}
        found["stack"] = len(self.stack.learners) if isinstance(self.stack, Stack) else 1
        if self.device.type == "cuda":
            found["device"] = torch.cuda.get_device_name(self.device)
            found["cuda_graph"] = (self.stack or self).replays
        return describe(self._machine, processes=process_count(), **found)


def _module(kind: str) -> Any:
    """Imported by name, so that the code for documents is no part of a run on images."""
    return import_module(f"workflow.measure.{kind}")


@lru_cache(2)
def _opened(kind: str, folder: Path, split: str, device: torch.device) -> Fetch:
    """The learners of one process share one copy of a split on the GPU."""
    fetch: Fetch = _module(kind).open_split(folder, split, device)
    return fetch


@cache
def _own_loss(reference: str, source: bytes) -> Any:
    if not issubclass(kind := cast(type, imported(reference, source)), Loss):
        raise TypeError(f"{reference} must derive from dtp.base_loss.Loss")
    return kind


def make_loss(settings: JobSettings) -> Loss:
    method = METHODS[settings["method"]]
    try:
        if method.is_own:
            kind = _own_loss(method.module, hashed_source(method.module))
        elif method.loss:
            kind = getattr(import_module(method.module), method.loss)
        else:
            return cast(Loss, import_module(method.module).make_loss(settings))
        named = signature(kind).parameters.keys() & method.settings.keys()
        return cast(Loss, kind(**{name: settings[name] for name in named}))
    except ImportError as error:
        if method.module != "baselines.tfco":
            raise
        raise SkipError(
            f"TFCO needs TensorFlow and tensorflow-constrained-optimization: {error}. "
            "To try installing them again: ./run --rebuild"
        ) from None
