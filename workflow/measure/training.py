"""Train the networks of a group of runs, and say what each one measured."""

from collections.abc import Generator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from data.prepared import Prepared
from dtp import metrics
from dtp.losses.health import diagnose
from dtp.trainer.checkpoints import CHECKPOINT, Progress
from dtp.trainer.group import train_group
from dtp.trainer.loop import Run
from dtp.trainer.progress import reporter, say
from workflow.measure.learner import DatasetLearner, JobSettings
from workflow.running.machine import Machine
from workflow.running.recording import Outcome

EVALUATIONS = 10  # points on a learning curve


def train_runs(
    runs: Mapping[Path, JobSettings], data: Prepared, machine: Machine
) -> Generator[tuple[Path, Outcome], None, None]:
    def start(folder: Path) -> Run:
        learner = DatasetLearner(runs[folder], data, machine)
        return Run(
            learner,
            learner.labels,
            learner.recipe,
            folder / CHECKPOINT,
            evaluate=partial(_epoch_notes, learner),
            report=reporter(runs[folder]),
        )

    for folder, run in train_group(list(runs), start, partial(say, next(iter(runs.values())))):
        yield folder, _outcome(cast(DatasetLearner, run.learner), run.progress)


def _epoch_notes(learner: DatasetLearner, epoch: int) -> dict[str, float]:
    notes, epochs = learner.loss.notes(), learner.recipe.epochs
    due = epoch * EVALUATIONS // epochs > (epoch - 1) * EVALUATIONS // epochs
    if not due or not np.isfinite(scores := learner.score_split("test")).all():
        return notes
    labels = learner.data.array("test", "labels")
    return notes | {
        "tpr_at_top": metrics.tpr_at_top(labels, scores),
        "tpr_at_0.01": metrics.tpr_at_fpr(labels, scores, 0.01),
        "auc": metrics.auc(labels, scores),
    }


def _outcome(learner: DatasetLearner, progress: Progress) -> Outcome:
    scores = learner.score_split("test")
    status = "diverged" if progress.diverged else diagnose(scores)
    with learner.average.applied():
        summary = {} if status == "diverged" else learner.loss.notes(final=True)
    steps_per_epoch = max(1, len(learner.labels) // learner.recipe.batch_size)
    facts: dict[str, Any] = {
        "hardware": learner.hardware(),
        "network": learner.network(),
        "timings": {
            "train_seconds": progress.seconds,
            "seconds_per_epoch": progress.seconds / progress.steps * steps_per_epoch,
        },
        "history": progress.history,
        "summary": summary,
    }
    return Outcome(facts, status, {"scores": scores}, learner.weights())
