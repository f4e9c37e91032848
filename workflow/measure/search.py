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
    fixed = {k: v for k, v in settings.items() if k not in ("grid", "trials", "tasks")}
    tasks = [{} if task is None else {"positive": task} for task in settings.get("tasks", [None])]
    hardware = []

    def try_on(tried: Point, task: Prepared) -> dict[str, Any]:
        # Each trial is a record of its own, so a longer or wider search trains only the new ones.
        place = folder.with_name(digest(validation.record_name(tried, task)))
        return validation.recorded(tried, task, machine, place)

    def attempt(point: Point) -> Trial:
        """Over several tasks it scores their mean, in which a task that failed counts as 0."""
        found = [try_on(fixed | point | task, data.task(task)) for task in tasks]
        hardware.append(found[0]["hardware"])
        scored = [facts["partial_auc"] for facts in found if facts["status"] == "ok"]
        mean = sum(scored) / len(found) if scored else None
        trial = {"status": "ok" if scored else found[0]["status"], "partial_auc": mean}
        say(settings, f"{point}: {validation.verdict(trial)}")
        return {"settings": point, **trial}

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
