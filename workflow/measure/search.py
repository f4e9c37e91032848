"""Choose a method's settings on a validation split of the training set.

It walks a grid, always trying a neighbour of the best trial that still has one untried.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from data.prepared import Prepared
from dtp.trainer.progress import say
from workflow.identity import digest
from workflow.measure import validation
from workflow.measure.learner import JobSettings
from workflow.running.machine import Machine
from workflow.running.recording import Outcome

Grid = Mapping[str, Sequence[Any]]
Point = dict[str, Any]
Trial = dict[str, Any]


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    grid = settings["grid"]
    fixed = {key: value for key, value in settings.items() if key not in ("grid", "trials")}
    hardware = []

    def attempt(point: Point) -> Trial:
        # Each trial is a record of its own, so a longer or wider search trains only the new ones.
        place = folder.with_name(digest(validation.record_name(fixed | point, data)))
        facts = validation.recorded(fixed | point, data, machine, place)
        hardware.append(facts["hardware"])
        say(settings, f"{point}: {validation.verdict(facts)}")
        return {"settings": point, "status": facts["status"], "partial_auc": facts["partial_auc"]}

    trials = walk(grid, {key: settings[key] for key in grid}, settings["trials"], attempt)
    best = max(trials, key=sort_key)
    facts = {"trials": trials, "winner": best["settings"], "on_edge": on_edge(best, trials)}
    return Outcome({"hardware": hardware[-1], **facts}, best["status"])


def walk(grid: Grid, start: Point, budget: int, attempt: Callable[[Point], Trial]) -> list[Trial]:
    trials = [attempt(start)]
    while len(trials) < budget:
        tried = [trial["settings"] for trial in trials]
        untried = (
            point
            for trial in sorted(trials, key=sort_key, reverse=True)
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


def sort_key(trial: Trial) -> float:
    return -1.0 if trial["partial_auc"] is None else float(trial["partial_auc"])


def _neighbours(grid: Grid, point: Point) -> Iterator[Point]:
    for key, listed in grid.items():
        values = sorted({*listed, point[key]})
        place = values.index(point[key])
        for neighbour in values[place + 1 : place + 2] + values[max(0, place - 1) : place]:
            yield {**point, key: neighbour}
