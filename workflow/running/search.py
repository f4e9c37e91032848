"""Choose a method's settings on a validation split of the training set.

The search walks a grid, always trying a neighbour of the best trial that still has one untried.
So it follows an improvement as far as it goes, and then surrounds the winner.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.prepared import Prepared
from dtp.files import read_json, write_json
from dtp.health import diagnose
from dtp.metrics import partial_auc
from dtp.recipe import Recipe
from dtp.records import Arrays
from dtp.sampling import Rows
from dtp.training import Learner, train
from workflow.identity import digest
from workflow.running.machine import Machine
from workflow.running.outcome import CHECKPOINT, Outcome
from workflow.running.progress import reporter, say
from workflow.running.trainee import Settings, set_up

VALIDATION_SHARE = 0.2
MAX_FPR = 0.01  # the top alone is too noisy to choose by

Grid = Mapping[str, Sequence[Any]]
Point = dict[str, Any]
Trial = dict[str, Any]


def measure(settings: Settings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    def attempt(point: Point) -> Trial:
        # Finished trials are kept, so that an interrupted search goes on where it was.
        path = folder / "trials" / f"{digest(point)}.json"
        if not path.exists():
            result = validate({**settings, **point}, data, machine, path.with_suffix(""))
            write_json(path, {"settings": point, **result})
            say(settings, f"{point}: {result['status']}, partial AUC {result['partial_auc']}")
        return dict(read_json(path))

    grid = settings["grid"]
    trials = walk(grid, {key: settings[key] for key in grid}, settings["trials"], attempt)
    best = max(trials, key=_merit)
    hardware = [trial.pop("hardware") for trial in trials][-1]
    facts = {"trials": trials, "winner": best["settings"], "on_edge": on_edge(best, trials)}
    return Outcome({"hardware": hardware, **facts}, best["status"])


def walk(grid: Grid, start: Point, budget: int, attempt: Callable[[Point], Trial]) -> list[Trial]:
    trials = [attempt(start)]
    while len(trials) < budget:
        tried = [trial["settings"] for trial in trials]
        untried = (
            point
            for trial in sorted(trials, key=_merit, reverse=True)
            for point in _neighbours(grid, trial["settings"])
            if point not in tried
        )
        if (point := next(untried, None)) is None:
            break
        trials.append(attempt(point))
    return trials


def on_edge(best: Trial, trials: list[Trial]) -> list[str]:
    """The numeric settings of which the winner has the lowest or the highest value tried."""
    edges = []
    for key, value in best["settings"].items():
        values = [trial["settings"][key] for trial in trials]
        if not isinstance(value, str) and value in (min(values), max(values)):
            edges.append(key)
    return edges


def validate(settings: Settings, data: Prepared, machine: Machine, folder: Path) -> Trial:
    """Train on most of the training set, and judge on the rest."""
    labels = np.asarray(data.array("train", "labels"))
    held = validation_mask(labels)
    trainee = set_up(settings, data, machine)
    progress = train(
        _OnRows(trainee.learner, np.flatnonzero(~held)),
        labels[~held],
        Recipe.from_settings(settings),
        checkpoint=folder.with_name(f"{folder.name}-{CHECKPOINT}"),
        report=reporter(settings),
    )
    scores = trainee.scores("train")[held]
    status = "diverged" if progress.diverged else diagnose(scores)
    merit = partial_auc(labels[held], scores, MAX_FPR) if status == "ok" else None
    return {"status": status, "partial_auc": merit, "hardware": trainee.hardware()}


def validation_mask(labels: NDArray[Any]) -> NDArray[np.bool_]:
    """The same share of each class, and the same rows for every method."""
    random, held = np.random.default_rng(0), np.zeros(len(labels), bool)
    for label in 0, 1:
        rows = random.permutation(np.flatnonzero(labels == label))
        held[rows[: max(1, round(VALIDATION_SHARE * len(rows)))]] = True
    return held


class _OnRows:
    """A learner that is given only some rows of its training set."""

    def __init__(self, learner: Learner, rows: Rows) -> None:
        self._learner, self._rows = learner, rows

    def run(self, batches: Rows, done: int, total: int) -> float:
        return self._learner.run(self._rows[batches], done, total)

    def state(self) -> Arrays:
        return self._learner.state()

    def restore(self, state: Arrays) -> None:
        self._learner.restore(state)


def _merit(trial: Trial) -> float:
    return -1.0 if trial["partial_auc"] is None else float(trial["partial_auc"])


def _neighbours(grid: Grid, point: Point) -> Iterator[Point]:
    for key, listed in grid.items():
        values = sorted({*listed, point[key]})
        place = values.index(point[key])
        for neighbour in values[place + 1 : place + 2] + values[max(0, place - 1) : place]:
            yield {**point, key: neighbour}
