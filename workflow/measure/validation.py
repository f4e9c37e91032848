"""A trial: train on most of the training set, and score the rest. The test set stays closed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from data.prepared import Prepared
from dtp import metrics
from dtp.losses.health import diagnose
from dtp.records.records import read_facts
from workflow.identity import measuring_code, record_key
from workflow.measure.learner import DatasetLearner, JobSettings, train_in
from workflow.running.machine import Machine
from workflow.running.recording import Outcome, record

MAX_FPR = 0.01  # the top alone is too noisy to choose by


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    labels = np.asarray(data.array("train", "labels"))
    held = data.validation_mask()
    learner = DatasetLearner(settings, data, machine, np.flatnonzero(~held))
    progress = train_in(folder, learner, labels[~held], settings)
    scores = learner.score_split("train")[held]
    status = "diverged" if progress.diverged else diagnose(scores)
    merit = metrics.partial_auc(labels[held], scores, MAX_FPR) if status == "ok" else None
    facts = {
        "hardware": learner.hardware(),
        "timings": {"train_seconds": progress.seconds},
        "partial_auc": merit,
    }
    return Outcome(facts, status, {"scores": scores, "labels": labels[held]})


def record_name(settings: JobSettings, data: Prepared) -> dict[str, Any]:
    code = measuring_code("trial", settings["method"], data.facts["kind"])
    return record_key("trial", settings, data.facts, code)


def recorded(
    settings: JobSettings, data: Prepared, machine: Machine, folder: Path
) -> dict[str, Any]:
    """The facts of this trial's record, which is made unless the folder holds it."""
    record(folder, record_name(settings, data), lambda: measure(settings, data, machine, folder))
    return read_facts(folder)


def verdict(facts: Mapping[str, Any]) -> str:
    """How a recorded trial did, in words."""
    if facts["status"] != "ok":
        return str(facts["status"])
    return f"validation partial AUC up to {MAX_FPR:.0%}: {facts['partial_auc']:.4f}"
