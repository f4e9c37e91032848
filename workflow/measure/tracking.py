"""Follow the sampled threshold and gradient through a real run: the paper's Figure 5."""

import copy
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from data.prepared import Prepared
from dtp.records import Arrays
from dtp.sampling import Rows
from dtp.trainer.learner import TorchLearner
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe
from workflow.engines.learners import JobSettings, make_learner
from workflow.measure.gradients import FrozenNetwork, angle
from workflow.running.machine import Machine
from workflow.running.outcome import CHECKPOINT, Outcome
from workflow.running.progress import reporter


class Probed:
    """A learner that now and then looks at its next step, on copies of the network and the loss."""

    def __init__(self, learner: TorchLearner, labels: Any, settings: JobSettings) -> None:
        self._learner, self._settings = learner, settings
        self._labels = torch.tensor(np.asarray(labels), device=learner.device)
        self.probes: list[dict[str, Any]] = []

    def run(self, batches: Rows, done: int, total: int) -> float:
        # Evenly spaced, and never at the very start, where no sample is delayed yet.
        if done >= (len(self.probes) + 0.5) * total / self._settings["probes"]:
            epoch = self._settings["epochs"] * done / total
            self.probes.append({"epoch": epoch, **self._probe(batches[0])})
        return self._learner.run(batches, done, total)

    def _probe(self, batch: Rows) -> dict[str, Any]:
        frozen = FrozenNetwork(self._learner, self._labels > 0, self._settings["surrogate"])
        loss, rows = copy.deepcopy(self._learner.loss), torch.tensor(batch).to(self._labels.device)
        rows, labels = loss.enhance(rows, self._labels[rows].long())
        negatives = rows[labels == 0]
        sampled, true = negatives[loss.pick_negative(frozen.scores[negatives])], frozen.negatives[0]
        return {
            "sampled_threshold": frozen.scores[sampled].item(),
            "true_threshold": frozen.scores[true].item(),
            "is_true": bool(sampled == true),
            "angle": angle(frozen.gradient(rows[labels > 0], sampled), frozen.true_gradient()),
        }

    def state(self) -> Arrays:
        probes = np.frombuffer(json.dumps(self.probes).encode(), np.uint8)
        return {**self._learner.state(), "probes": probes}

    def restore(self, state: Arrays) -> None:
        self.probes = json.loads(state["probes"].tobytes())
        self._learner.restore({name: array for name, array in state.items() if name != "probes"})


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    learner, labels = make_learner(settings, data, machine), data.array("train", "labels")
    assert isinstance(learner, TorchLearner)
    probed, recipe = Probed(learner, labels, settings), Recipe.from_settings(settings)
    progress = train(
        probed, labels, recipe, checkpoint=folder / CHECKPOINT, report=reporter(settings)
    )
    finite = [probe for probe in probed.probes if np.isfinite(probe["true_threshold"])]
    facts = {"hardware": learner.hardware(), "probes": finite}
    return Outcome(facts, "diverged" if progress.diverged else "ok")
