"""The rank of the sampled threshold, when a trained network is trained further at each rate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from data.prepared import Prepared
from dtp.sampling import Rows
from dtp.trainer.learner import TorchLearner
from workflow.engines.learners import JobSettings
from workflow.measure.gradients import starting_learner
from workflow.measure.tracking import Probed, train_probed
from workflow.running.machine import Machine
from workflow.running.outcome import Outcome


class ProbedAtEachRate(Probed):
    """The rates take equal turns, and each turn starts from the same weights.

    The lowest comes first, so that a rate which diverges ends only the turns of higher ones.
    """

    def __init__(
        self, start: Callable[[], TorchLearner], labels: Any, settings: JobSettings
    ) -> None:
        super().__init__(start(), labels, settings)
        self._start, self._rates = start, sorted(settings["rates"])

    def run(self, batches: Rows, done: int, total: int) -> float:
        steps = total // len(self._rates)
        rate, step = self._rates[done // steps], done % steps
        if done and not step:
            self.learner = self._start()
        self.learner.recipe = replace(self.learner.recipe, lr=rate)
        if self._is_due(sum(probe["lr"] == rate for probe in self.probes), step / steps):
            self.probes.append({"lr": rate, **self._probe(batches[0], with_angle=False)})
        return self.learner.run(batches, done, total)


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    """The settings' `epochs` and `probes` are those of one turn."""
    start = partial(starting_learner, settings, data, machine, folder)
    probed = ProbedAtEachRate(start, data.array("train", "labels"), settings)
    all_turns = {**settings, "epochs": settings["epochs"] * len(settings["rates"])}
    return train_probed(probed, all_turns, data, folder)
