"""What all torch methods share, whatever the kind of data."""

from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn

from data.prepared import Prepared
from dtp.losses.gathering import process_count
from dtp.sampling import Rows
from dtp.trainer.learner import Fetch, Learner, fetch_among, seeded
from dtp.trainer.recipe import Recipe
from workflow.engines.learners import JobSettings, method_module
from workflow.running.machine import Machine, describe
from workflow.running.torch_device import torch_device


class TorchDatasetLearner(Learner):
    def __init__(
        self, settings: JobSettings, data: Prepared, machine: Machine, rows: Rows | None
    ) -> None:
        recipe = self.recipe = Recipe.from_settings(settings)
        self.data, self._machine = data, machine
        self.device = torch_device(machine, recipe.precision)
        self._opened = cache(self.open_split)  # a search never opens the test set
        fetch = fetch_among(self._opened("train"), rows, self.device)
        with seeded(recipe.seed):
            model, loss = self.build_network(settings), method_module(settings).make_loss(settings)
        labels = data.array("train", "labels")[slice(None) if rows is None else rows]
        fixed = data.facts["kind"] == "arrays"
        super().__init__(model, loss, fetch, recipe, self.device, fixed_shapes=fixed, labels=labels)

    def build_network(self, settings: JobSettings) -> nn.Module:
        raise NotImplementedError

    def open_split(self, split: str) -> Fetch:
        raise NotImplementedError

    def score_split(self, split: str) -> NDArray[Any]:
        return self.scores(self._opened(split), self.data.facts["counts"][split]["rows"])

    def notes(self, final: bool = False) -> dict[str, float]:
        return {}

    def hardware(self) -> dict[str, object]:
        if self.device.type == "cpu":
            return describe(self._machine, processes=process_count())
        name = torch.cuda.get_device_name(self.device)
        return describe(self._machine, name, processes=process_count(), cuda_graph=self.replays)
