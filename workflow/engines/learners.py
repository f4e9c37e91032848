"""Make the learner of a method on a prepared dataset, in the method's framework."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from data.prepared import Prepared
from dtp.records.records import Arrays
from dtp.sampling import Rows
from dtp.trainer.checkpoints import CHECKPOINT, Progress
from dtp.trainer.loop import Steps, train
from dtp.trainer.progress import reporter
from dtp.trainer.recipe import Recipe
from workflow.methods import ENGINES, METHODS
from workflow.running.machine import Machine, SkipError

JobSettings = Mapping[str, Any]


class DatasetLearner(Steps, Protocol):
    def score_split(self, split: str) -> NDArray[Any]: ...

    def weights(self) -> Arrays: ...

    def hardware(self) -> dict[str, object]: ...

    def network(self) -> dict[str, Any]:
        """What `dtp.load_network` needs to build the network again."""

    def notes(self, final: bool = False) -> dict[str, float]:
        """The method's own figures: for each epoch's history, or for the record's summary."""


def make_learner(
    settings: JobSettings, data: Prepared, machine: Machine, rows: Rows | None = None
) -> DatasetLearner:
    """With `rows`, it trains on those rows of the training set alone, and numbers them from 0."""
    engine = METHODS[settings["method"]].framework, data.facts["kind"]
    if "network" in settings and engine[0] != "torch":
        raise SkipError(f"It runs in TensorFlow, and {settings['network']} is a torch network.")
    if "network" in settings and engine[1] != "arrays":
        raise SkipError(f"It has documents, and {settings['network']} takes images or vectors.")
    # Imported by name, so that neither the other framework nor its code is part of this run.
    make = import_module(ENGINES[engine]).EngineLearner
    learner: DatasetLearner = make(settings, data, machine, rows)
    return learner


def train_in(
    folder: Path, learner: Steps, labels: Any, settings: JobSettings, **more: Any
) -> Progress:
    """Train with a checkpoint in the record's folder, and say how far it is."""
    recipe, checkpoint = Recipe.from_settings(settings), folder / CHECKPOINT
    return train(learner, labels, recipe, checkpoint=checkpoint, report=reporter(settings), **more)


def method_module(settings: JobSettings) -> Any:
    return import_module(METHODS[settings["method"]].module)
