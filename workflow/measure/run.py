"""A run: train one method with one seed, and score the test set."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.prepared import Prepared
from dtp import metrics
from dtp.losses.health import diagnose
from dtp.records.pictures import PICTURES, write_pictures
from dtp.records.records import Arrays
from dtp.trainer.checkpoints import CHECKPOINT, Progress
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from workflow.measure.learner import DatasetLearner, JobSettings, train_in
from workflow.methods import METHODS
from workflow.running.machine import Machine, describe
from workflow.running.recording import Outcome

EVALUATIONS = 10  # points on a learning curve


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    if METHODS[settings["method"]].framework == "none":
        return _without_training(settings, data, machine)
    recipe, learner = Recipe.from_settings(settings), DatasetLearner(settings, data, machine)

    def evaluate(epoch: int) -> dict[str, Any]:
        due = epoch * EVALUATIONS // recipe.epochs > (epoch - 1) * EVALUATIONS // recipe.epochs
        tested = _test_metrics(data, learner.score_split("test")) if due else {}
        return learner.loss.notes() | tested

    progress = train_in(folder, learner, data.array("train", "labels"), settings, evaluate=evaluate)
    scores = learner.score_split("test")
    status = "diverged" if progress.diverged else diagnose(scores)
    with learner.average.applied():
        summary = {} if status == "diverged" else learner.loss.notes(final=True)
    facts = {
        "hardware": learner.hardware(),
        "network": learner.network(),
        "timings": _timings(progress, data, recipe),
        "history": progress.history,
        "summary": summary,
    }
    columns = _test_columns(data, scores)
    if data.has("test", "inputs") and (inputs := data.array("test", "inputs")).ndim == 4:
        write_pictures(folder / PICTURES, inputs, [columns], 2)  # the two that decide the top
    return Outcome(facts, status, columns, learner.weights())


def follow(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> None:
    """Take part in a run that another process leads and records."""
    learner, labels = DatasetLearner(settings, data, machine), data.array("train", "labels")
    recipe = Recipe.from_settings(settings)
    train(learner, labels, recipe, checkpoint=folder / CHECKPOINT, saves=False)


def _without_training(settings: JobSettings, data: Prepared, machine: Machine) -> Outcome:
    scores = import_module(METHODS[settings["method"]].module).score(data.folder, settings)
    facts: dict[str, Any] = {"timings": None, "history": [], "summary": {}}
    # Probabilities may all be tiny and still rank well, so only their ranks are judged.
    ranks = np.unique(scores, return_inverse=True)[1]
    status = diagnose(ranks if np.isfinite(scores).all() else scores)
    return Outcome({"hardware": describe(machine), **facts}, status, _test_columns(data, scores))


def _test_metrics(data: Prepared, scores: NDArray[Any]) -> dict[str, float]:
    if not np.isfinite(scores).all():
        return {}
    labels = data.array("test", "labels")
    return {
        "tpr_at_top": metrics.tpr_at_top(labels, scores),
        "tpr_at_0.01": metrics.tpr_at_fpr(labels, scores, 0.01),
        "auc": metrics.auc(labels, scores),
    }


def _timings(progress: Progress, data: Prepared, recipe: Recipe) -> dict[str, float]:
    steps_per_epoch = max(1, data.facts["counts"]["train"]["rows"] // recipe.batch_size)
    return {
        "train_seconds": progress.seconds,
        "seconds_per_epoch": progress.seconds / progress.steps * steps_per_epoch,
    }


def _test_columns(data: Prepared, scores: NDArray[Any]) -> Arrays:
    names = [name for name in ("labels", "activity") if data.has("test", name)]
    return {"scores": scores, **{name: np.asarray(data.array("test", name)) for name in names}}
