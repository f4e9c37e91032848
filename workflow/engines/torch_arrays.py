"""A torch method on images or vectors."""

from typing import Any

from dtp.trainer.learner import Fetch, array_fetch
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe
from workflow.engines.learners import JobSettings
from workflow.engines.torch_learner import TorchDatasetLearner


class EngineLearner(TorchDatasetLearner):
    def build_network(self, settings: JobSettings, recipe: Recipe) -> Network:
        shape = self.data.array("train", "inputs").shape[1:]
        return Network(self.data.facts["network"], shape, recipe.seed, recipe.shortcuts)

    def network(self) -> dict[str, Any]:
        shape = self.data.array("train", "inputs").shape[1:]
        return {"layers": self.data.facts["network"], "input_shape": shape}

    def open_split(self, split: str) -> Fetch:
        return array_fetch(self.data.array(split, "inputs"), self.device)
