"""A trial: train on most of the training set, and score the rest. The test set stays closed."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from data.prepared import Prepared
from dtp import metrics
from dtp.losses.health import diagnose
from dtp.records.records import read_facts
from dtp.trainer.checkpoints import CHECKPOINT
from dtp.trainer.group import train_group
from dtp.trainer.loop import Run
from dtp.trainer.progress import reporter, say
from workflow.identity import measuring_code, record_key
from workflow.measure.learner import DatasetLearner, JobSettings
from workflow.running.machine import Machine
from workflow.running.recording import Outcome, record_all

MAX_FPR = 0.01  # the top alone is too noisy to choose by
Trials = Mapping[Path, JobSettings]  # by their folder; they differ only in their class


def measure(trials: Trials, data: Prepared, machine: Machine) -> Iterator[tuple[Path, Outcome]]:
    held = {folder: data.task(settings).validation_mask() for folder, settings in trials.items()}

    def start(folder: Path) -> Run:
        learner = DatasetLearner(trials[folder], data, machine, np.flatnonzero(~held[folder]))
        report = reporter(trials[folder])
        return Run(learner, learner.labels, learner.recipe, folder / CHECKPOINT, report=report)

    for folder, run in train_group(list(trials), start, partial(say, next(iter(trials.values())))):
        learner, rows = cast(DatasetLearner, run.learner), np.flatnonzero(held[folder])
        scores = learner.score_split("train", rows)
        labels = learner.data.array("train", "labels")[rows]
        status = "diverged" if run.progress.diverged else diagnose(scores)
        facts = {
            "hardware": learner.hardware(),
            "timings": {"train_seconds": run.progress.seconds},
            "partial_auc": metrics.partial_auc(labels, scores, MAX_FPR) if status == "ok" else None,
        }
        yield folder, Outcome(facts, status, {"scores": scores, "labels": labels})


def record_name(settings: JobSettings, data: Prepared) -> dict[str, Any]:
    code = measuring_code("trial", settings["method"], data.facts["kind"])
    return record_key("trial", settings, data.task(settings).facts, code)


def recorded(trials: Trials, data: Prepared, machine: Machine) -> list[dict[str, Any]]:
    """The facts of each trial's record, which is made unless its folder holds it."""
    keys = {folder: record_name(settings, data) for folder, settings in trials.items()}
    record_all(keys, lambda due: measure({folder: trials[folder] for folder in due}, data, machine))
    return [*map(read_facts, trials)]


def verdict(facts: Mapping[str, Any]) -> str:
    """How a recorded trial did, in words."""
    if facts["status"] != "ok":
        return str(facts["status"])
    return f"validation partial AUC up to {MAX_FPR:.0%}: {facts['partial_auc']:.4f}"
