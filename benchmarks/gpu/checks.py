"""Does a method train on this device as the plain step does on the CPU, also when resumed?"""

import tempfile
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.gpu.cases import settings_of
from data.prepared import Prepared
from dtp.trainer.checkpoints import Progress
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner
from workflow.running.machine import Machine

#: Of the change in all the weights. Rounding can make a pooling take another pixel, which gives up
#: to 0.01, while a graph that keeps its first batch gives about 1.
TOLERANCE = 0.1


@dataclass(frozen=True)
class Check:
    network: str
    method: str | None
    problem: str = ""
    from_cpu: float | None = None  # the distance between two results, over the weights' change
    resumed: float | None = None
    graph_replayed: bool | None = None  # None on a CPU
    warnings: tuple[str, ...] = ()


def check(method: str, data: Prepared, device: str) -> Check:
    network = data.facts["name"]
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RuntimeWarning)
            expected, _ = _change(method, data, "cpu", shortcuts=False)
            ours, replayed = _change(method, data, device)
            resumed, _ = _change(method, data, device, interrupted=True)
    except Exception as error:  # the other cases are still worth knowing
        return Check(network, method, f"{type(error).__name__}: {error}")
    distances = {
        "its steps differ from the CPU's": _distance(ours, expected),
        "it resumes to other weights": _distance(resumed, ours),
    }
    problem = "; ".join(what for what, d in distances.items() if d is None or d > TOLERANCE)
    said = tuple(dict.fromkeys(str(w.message) for w in caught if w.category is RuntimeWarning))
    from_cpu, after_resuming = distances.values()
    return Check(network, method, problem, from_cpu, after_resuming, replayed, said)


class _Interrupted(Exception):
    pass


def _change(
    method: str, data: Prepared, device: str, *, shortcuts: bool = True, interrupted: bool = False
) -> tuple[NDArray[Any], bool | None]:
    """What two epochs of a few steps do to the weights, and whether a graph replayed them."""

    def interrupt(progress: Progress, total: int) -> None:
        raise _Interrupted

    def weights() -> NDArray[Any]:
        return torch.cat([p.detach().flatten().cpu() for p in learner.model.parameters()]).numpy()

    settings = settings_of(method, epochs=2, shortcuts=shortcuts)
    labels, recipe = data.array("train", "labels"), Recipe.from_settings(settings)
    learner: Any = DatasetLearner(settings, data, Machine(device))
    start = weights()
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Path(folder, "checkpoint") if interrupted else None
        if interrupted:
            with suppress(_Interrupted):
                train(learner, labels, recipe, checkpoint=checkpoint, report=interrupt)
            assert checkpoint and checkpoint.exists(), "the first epoch left no checkpoint"
            learner = DatasetLearner(settings, data, Machine(device))
        train(learner, labels, recipe, checkpoint=checkpoint)
    return weights() - start, learner.hardware().get("cuda_graph")


def _distance(ours: NDArray[Any], expected: NDArray[Any]) -> float | None:
    distance = float(np.linalg.norm(ours - expected) / np.linalg.norm(expected))
    return distance if np.isfinite(distance) else None
