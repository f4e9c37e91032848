"""Choose a method's settings on a validation split of the training set.

From each of its starts it climbs a grid, along one setting at a time.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median_low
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
    grid, starts, hardware = settings["grid"], settings["starts"], []
    fixed = {k: v for k, v in settings.items() if k not in ("grid", "starts", "trials", "tasks")}
    tasks = [{} if task is None else {"positive": task} for task in settings.get("tasks", [None])]

    def attempt(point: Point) -> Trial:
        """Over several tasks it scores their mean, in which a task that failed counts as 0."""
        # Each trial is a record of its own, so a longer or wider search trains only the new ones.
        tried = [fixed | point | task for task in tasks]
        places = [folder.with_name(digest(validation.record_name(each, data))) for each in tried]
        found = validation.recorded(dict(zip(places, tried, strict=True)), data, machine)
        hardware.append(found[0]["hardware"])
        scored = [facts["partial_auc"] for facts in found if facts["status"] == "ok"]
        mean = sum(scored) / len(found) if scored else None
        trial = {"status": "ok" if scored else found[0]["status"], "partial_auc": mean}
        say(settings, f"{point}: {validation.verdict(trial)}")
        return {"settings": point, **trial}

    first = {k: settings[k] if settings[k] in grid[k] else median_low(grid[k]) for k in grid}
    budget = range(settings["trials"])
    walks = [
        walk(grid, start | first, len(budget[i :: len(starts)]), attempt)
        for i, start in enumerate(starts[: len(budget)])
    ]
    winning = max(walks, key=lambda trials: max(map(sort_key, trials)))
    best = max(winning, key=sort_key)
    facts = {"trials": [trial for trials in walks for trial in trials], "winner": best["settings"]}
    facts |= {"on_edge": on_edge(grid, best, winning), "hardware": hardware[-1]}
    return Outcome(facts, best["status"])


def walk(grid: Grid, start: Point, budget: int, attempt: Callable[[Point], Trial]) -> list[Trial]:
    """Try a neighbour of the best trial. It keeps to one setting while that helps, and then takes
    the next, so that a small budget reaches them all."""
    trials, keys = [attempt(start)], deque(grid)
    while len(trials) < budget:
        tried = [trial["settings"] for trial in trials]
        all_failed = max(map(sort_key, trials)) < 0  # go on down, since high rates cause that
        untried = (
            (key, point)
            for trial in sorted(trials[::-1] if all_failed else trials, key=sort_key, reverse=True)
            for key in keys
            for point in _neighbours(trial["settings"], key, grid[key])[:: -1 if all_failed else 1]
            if point not in tried
        )
        if (move := next(untried, None)) is None:
            break
        keys.rotate(-keys.index(move[0]))
        trials.append(attempt(move[1]))
    return trials


def on_edge(grid: Grid, best: Trial, trials: list[Trial]) -> list[str]:
    """The numeric settings of which the winner has the lowest or the highest value tried."""
    tried = {key: [trial["settings"][key] for trial in trials] for key in grid if grid[key][1:]}
    numeric = {key: values for key, values in tried.items() if not isinstance(values[0], str)}
    return [k for k, values in numeric.items() if best["settings"][k] in (min(values), max(values))]


def sort_key(trial: Trial) -> float:
    return -1.0 if trial["partial_auc"] is None else float(trial["partial_auc"])


def _neighbours(point: Point, key: str, listed: Sequence[Any]) -> list[Point]:
    values = sorted(listed)
    place = values.index(point[key])
    beside = values[place + 1 : place + 2] + values[max(0, place - 1) : place]
    return [point | {key: value} for value in beside]
