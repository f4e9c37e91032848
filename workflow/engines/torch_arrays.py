"""A torch method on images or vectors, with the dataset's network or the user's own."""

from typing import Any

import torch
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
        # cuDNN wants the channels last only for its tensor cores, which float32 does not use.
        channels_first = self.device.type == "cuda" and recipe.precision == "float32"
        layout = torch.contiguous_format if channels_first else torch.channels_last
        return Network(self.data.facts["network"], shape, recipe.seed, recipe.shortcuts, layout)

    def open_split(self, split: str) -> Fetch:
        return array_fetch(self.data.array(split, "inputs"), self.device)

    def network(self) -> dict[str, Any]:
        assert isinstance(self.model, Network | OwnNetwork)
        return self.model.description(self.weights())

    def hardware(self) -> dict[str, object]:
        with self.autocast():
            return super().hardware() | {"convolution": convolution_path(self.model)}
