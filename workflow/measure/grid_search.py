"""Walk a grid, always trying a neighbour of the best trial that still has one untried.

So the search follows an improvement as far as it goes, and then surrounds the winner.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

Grid = Mapping[str, Sequence[Any]]
Point = dict[str, Any]
Trial = dict[str, Any]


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
