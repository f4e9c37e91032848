"""A run: one method with one seed, and its scores of the test set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from data.prepared import Prepared
from dtp.losses.health import diagnose
from dtp.records.pictures import PICTURES, write_pictures
from workflow.methods import METHODS
from workflow.running.machine import Machine, SkipError, describe
from workflow.running.recording import Outcome

Settings = Mapping[str, Any]


def measure(
    runs: Sequence[tuple[Settings, Path]], data: Prepared, machine: Machine
) -> Iterator[tuple[Path, Outcome]]:
    """Make runs that differ only in seed or class, and yield each one's folder as it ends."""
    if METHODS[runs[0][0]["method"]].framework == "none":
        outcomes = ((folder, _without_training(each, data, machine)) for each, folder in runs)
    else:
        from workflow.measure.training import train_runs  # here, since it imports torch

        outcomes = train_runs({folder: each for each, folder in runs}, data, machine)
    names = [name for name in ("labels", "activity") if data.has("test", name)]
    settings = {folder: each for each, folder in runs}
    for folder, outcome in outcomes:
        task = data.task(settings[folder])
        columns = (outcome.scores or {}) | {n: np.asarray(task.array("test", n)) for n in names}
        if data.has("test", "inputs") and (inputs := data.array("test", "inputs")).ndim == 4:
            write_pictures(folder / PICTURES, inputs, [columns], 2)  # the two that decide the top
        yield folder, replace(outcome, scores=columns)


def measure_one(settings: Settings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    return next(measure([(settings, folder)], data, machine))[1]


def _without_training(settings: Settings, data: Prepared, machine: Machine) -> Outcome:
    if settings["method"] == "pretrained" and not data.has("test", "pretrained"):
        raise SkipError(
            "The backbone is no classifier of ImageNet, so it has no scores of its own."
        )
    with data.task(settings).task_folder() as folder:
        scores = import_module(METHODS[settings["method"]].module).score(folder, settings)
    facts: dict[str, Any] = {"timings": None, "history": [], "summary": {}}
    # Probabilities may all be tiny and still rank well, so only their ranks are judged.
    ranks = np.unique(scores, return_inverse=True)[1]
    status = diagnose(ranks if np.isfinite(scores).all() else scores)
    return Outcome({"hardware": describe(machine), **facts}, status, {"scores": scores})
