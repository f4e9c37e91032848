"""Learners that compare their sampled threshold with the true one while they train."""

import copy
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from dtp.records.records import Arrays
from dtp.sampling import Rows
from workflow.measure.gradients import FrozenNetwork, angle
from workflow.measure.learner import DatasetLearner, JobSettings


class Probed:
    """A learner that now and then looks at its next step, on copies of the network and the loss."""

    def __init__(self, start: Callable[[], DatasetLearner], settings: JobSettings) -> None:
        self.learner, self._start, self._settings = start(), start, settings
        self.loss = self.learner.loss
        self._labels = torch.tensor(np.asarray(self.learner.labels), device=self.learner.device)
        self.probes: list[dict[str, Any]] = []

    def run(self, batches: Rows, done: int, total: int) -> Any:
        if self._is_due(len(self.probes), done / total):
            epoch = self._settings["epochs"] * done / total
            self.probes.append({"epoch": epoch, **self._probe(batches[0])})
        return self.learner.run(batches, done, total)

    def _is_due(self, taken: int, progress: float) -> bool:
        """Evenly spaced, and never at the very start, where no sample is delayed yet."""
        return bool(progress * self._settings["probes"] >= taken + 0.5)

    def _probe(self, batch: Rows, with_angle: bool = True) -> dict[str, Any]:
        frozen = FrozenNetwork(self.learner, self._labels > 0, self._settings["surrogate"])
        loss = copy.deepcopy(self.loss, {id(self.loss.trainer): self.loss.trainer})
        rows = torch.tensor(batch, device=self._labels.device)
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


class ProbedAtEachRate(Probed):
    """The rates take equal turns, and each turn starts from the same weights.

    The lowest comes first, so that a rate which diverges ends only the turns of higher ones.
    """

    def run(self, batches: Rows, done: int, total: int) -> Any:
        rates = sorted(self._settings["rates"])
        steps = total // len(rates)
        rate, step = rates[done // steps], done % steps
        if done and not step:
            self.learner = self._start()
            self.loss = self.learner.loss
        self.learner.recipe = replace(self.learner.recipe, lr=rate)
        if self._is_due(sum(probe["lr"] == rate for probe in self.probes), step / steps):
            self.probes.append({"lr": rate, **self._probe(batches[0], with_angle=False)})
        return self.learner.run(batches, done, total)
