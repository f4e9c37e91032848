"""A method, set up on a prepared dataset in its framework."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from numpy.typing import NDArray

from data.prepared import Prepared
from dtp.records import Arrays
from dtp.trainer.loop import Learner
from workflow.methods import ENGINES, METHODS
from workflow.running.machine import Machine

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Trainee:
    learner: Learner
    scores: Callable[[str], NDArray[Any]]  # of a split, by its name
    weights: Callable[[], Arrays]
    hardware: Callable[[], dict[str, object]]
    notes: Callable[[], dict[str, float]] = dict  # for the history of each epoch
    summary: Callable[[], dict[str, float]] = dict


def set_up(settings: Settings, data: Prepared, machine: Machine) -> Trainee:
    # By name, so that neither the other framework nor its code is part of this run.
    method = METHODS[settings["method"]]
    engine = import_module(ENGINES[method.framework, data.facts["kind"]])
    trainee: Trainee = engine.set_up(method.module, settings, data, machine)
    return trainee
