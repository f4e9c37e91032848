"""The network and the inputs of a dataset of images or vectors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from data.prepared import Prepared
from dtp.trainer.learner import Fetch, array_fetch
from dtp.trainer.networks import Network
from dtp.trainer.own_network import OwnNetwork
from dtp.trainer.recipe import Recipe
from workflow.identity import network_source


def build_network(settings: Mapping[str, Any], data: Prepared, device: torch.device) -> nn.Module:
    shape, recipe = data.array("train", "inputs").shape[1:], Recipe.from_settings(settings)
    if "network" in settings:
        return OwnNetwork(settings["network"], shape, network_source(settings))
    # cuDNN wants the channels last only for its tensor cores, which float32 does not use.
    channels_first = device.type == "cuda" and recipe.precision == "float32"
    layout = torch.contiguous_format if channels_first else torch.channels_last
    return Network(data.facts["network"], shape, recipe.seed, recipe.shortcuts, layout)


def open_split(folder: Path, split: str, device: torch.device) -> Fetch:
    return array_fetch(Prepared(folder).array(split, "inputs"), device)
