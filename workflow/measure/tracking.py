"""The sampled threshold beside the true one: through a run, at each rate, or by batch size."""

from pathlib import Path

import numpy as np
import torch

from data.prepared import Prepared
from dtp.records.records import read_weights
from dtp.trainer.checkpoints import CHECKPOINT
from dtp.trainer.loop import train
from dtp.trainer.progress import reporter
from dtp.trainer.recipe import Recipe
from workflow.measure.bias import bias_by_batch
from workflow.measure.gradients import FrozenNetwork
from workflow.measure.learner import DatasetLearner, JobSettings
from workflow.measure.probes import Probed, ProbedAtEachRate
from workflow.running.machine import Machine
from workflow.running.recording import Outcome


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    def start() -> DatasetLearner:
        """A new network, or the trained one of the `run` that the settings name."""
        learner = DatasetLearner(settings, data, machine)
        if "run" in settings:
            weights = read_weights(folder.parent / settings["run"])
            learner.model.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        return learner

    labels = np.asarray(data.array("train", "labels"))
    if sizes := settings.get("batch_sizes"):
        learner = start()
        frozen = FrozenNetwork(learner, torch.tensor(labels > 0), settings["surrogate"])
        measurements = list(bias_by_batch(frozen, sizes))
        return Outcome({"hardware": learner.hardware(), "measurements": measurements})
    rates = settings.get("rates")  # each gets all of the settings' epochs and probes
    probed = (ProbedAtEachRate if rates else Probed)(start, settings)
    epochs = settings["epochs"] * (len(rates) if rates else 1)
    recipe, report = Recipe.from_settings({**settings, "epochs": epochs}), reporter(settings)
    progress = train(probed, labels, recipe, checkpoint=folder / CHECKPOINT, report=report)
    facts = {
        "hardware": probed.learner.hardware(),
        "negatives": int((labels == 0).sum()),
        "probes": [probe for probe in probed.probes if np.isfinite(probe["true_threshold"])],
    }
    return Outcome(facts, "diverged" if progress.diverged else "ok")
