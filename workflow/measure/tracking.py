"""Follow the sampled threshold and gradient through a real run: the paper's Figure 5."""

import copy
import json
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from data.prepared import Prepared
from dtp.records import Arrays
from dtp.sampling import Rows
from dtp.trainer.learner import TorchLearner
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from workflow.engines.learners import DatasetLearner, JobSettings
from workflow.measure.gradients import FrozenNetwork, angle, starting_learner
from workflow.running.machine import Machine
from workflow.running.outcome import CHECKPOINT, Outcome
from workflow.running.progress import reporter


class Probed:
    """A learner that now and then looks at its next step, on copies of the network and the loss."""

    def __init__(self, learner: TorchLearner, labels: Any, settings: JobSettings) -> None:
        self.learner, self._settings = learner, settings
        self._labels = torch.tensor(np.asarray(labels), device=learner.device)
        self.probes: list[dict[str, Any]] = []

    def run(self, batches: Rows, done: int, total: int) -> float:
        if self._is_due(len(self.probes), done / total):
            epoch = self._settings["epochs"] * done / total
            self.probes.append({"epoch": epoch, **self._probe(batches[0])})
        return self.learner.run(batches, done, total)

    def _is_due(self, taken: int, progress: float) -> bool:
        """Evenly spaced, and never at the very start, where no sample is delayed yet."""
        return bool(progress * self._settings["probes"] >= taken + 0.5)

    def _probe(self, batch: Rows, with_angle: bool = True) -> dict[str, Any]:
        frozen = FrozenNetwork(self.learner, self._labels > 0, self._settings["surrogate"])
        loss, rows = copy.deepcopy(self.learner.loss), torch.tensor(batch).to(self._labels.device)
        rows, labels = loss.enhance(rows, self._labels[rows].long())
        negatives = rows[labels == 0]
        sampled, true = negatives[loss.pick_negative(frozen.scores[negatives])], frozen.negatives[0]
        probe = {
            "sampled_threshold": frozen.scores[sampled].item(),
            "true_threshold": frozen.scores[true].item(),
            "is_true": bool(sampled == true),
            "rank": int((frozen.negatives == sampled).nonzero()) + 1,
        }
        if with_angle:
            gradient = frozen.gradient(rows[labels > 0], sampled)
            return {**probe, "angle": angle(gradient, frozen.true_gradient())}
        return probe

    def state(self) -> Arrays:
        probes = np.frombuffer(json.dumps(self.probes).encode(), np.uint8)
        return {**self.learner.state(), "probes": probes}

    def restore(self, state: Arrays) -> None:
        self.probes = json.loads(state["probes"].tobytes())
        self.learner.restore({name: array for name, array in state.items() if name != "probes"})


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    learner = starting_learner(settings, data, machine, folder)
    probed = Probed(learner, data.array("train", "labels"), settings)
    return train_probed(probed, settings, data, folder)


def train_probed(probed: Probed, settings: JobSettings, data: Prepared, folder: Path) -> Outcome:
    labels, recipe = data.array("train", "labels"), Recipe.from_settings(settings)
    progress = train(
        probed, labels, recipe, checkpoint=folder / CHECKPOINT, report=reporter(settings)
    )
    facts = {
        "hardware": cast(DatasetLearner, probed.learner).hardware(),
        "negatives": int((labels == 0).sum()),
        "probes": [probe for probe in probed.probes if np.isfinite(probe["true_threshold"])],
    }
    return Outcome(facts, "diverged" if progress.diverged else "ok")
