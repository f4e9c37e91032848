"""A torch method on images or vectors."""

import torch

from data.prepared import Prepared
from dtp.trainer.learner import Fetch, array_fetch
from dtp.trainer.networks import Network
from dtp.trainer.recipe import Recipe
from workflow.engines.torch_trainee import torch_trainee
from workflow.engines.trainee import Settings, Trainee
from workflow.running.machine import Machine


def set_up(method: str, settings: Settings, data: Prepared, machine: Machine) -> Trainee:
    def open_split(split: str, device: torch.device) -> Fetch:
        return array_fetch(data.array(split, "inputs"), device)

    recipe, shape = Recipe.from_settings(settings), data.array("train", "inputs").shape[1:]
    model = Network(data.facts["network"], shape, recipe.seed, recipe.shortcuts)
    return torch_trainee(method, settings, data, machine, model, open_split)
