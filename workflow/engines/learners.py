"""Make the learner of a method on a prepared dataset, in the method's framework."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol

from numpy.typing import NDArray

from data.prepared import Prepared
from dtp.records import Arrays
from dtp.sampling import Rows
from dtp.trainer.loop import Learner
from workflow.methods import ENGINES, METHODS
from workflow.running.machine import Machine

JobSettings = Mapping[str, Any]


class DatasetLearner(Learner, Protocol):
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
    # Imported by name, so that neither the other framework nor its code is part of this run.
    engine = import_module(ENGINES[METHODS[settings["method"]].framework, data.facts["kind"]])
    learner: DatasetLearner = engine.EngineLearner(settings, data, machine, rows)
    return learner


def method_module(settings: JobSettings) -> Any:
    return import_module(METHODS[settings["method"]].module)
