"""A torch method on images or vectors, with the dataset's network or the user's own."""

from typing import Any

from torch import nn

from dtp.trainer.learner import Fetch, array_fetch
from dtp.trainer.networks import Network, convolution_path
from dtp.trainer.own_network import OwnNetwork
from workflow.engines.learners import JobSettings
from workflow.engines.torch_learner import TorchDatasetLearner
from workflow.identity import network_source


class EngineLearner(TorchDatasetLearner):
    def build_network(self, settings: JobSettings) -> nn.Module:
        shape, recipe = self.data.array("train", "inputs").shape[1:], self.recipe
        if "network" in settings:
            return OwnNetwork(settings["network"], shape, network_source(settings))
        return Network(self.data.facts["network"], shape, recipe.seed, recipe.shortcuts)

    def open_split(self, split: str) -> Fetch:
        return array_fetch(self.data.array(split, "inputs"), self.device)

    def network(self) -> dict[str, Any]:
        assert isinstance(self.model, Network | OwnNetwork)
        return self.model.description(self.weights())

    def hardware(self) -> dict[str, object]:
        with self.autocast():
            return super().hardware() | {"convolution": convolution_path(self.model)}
