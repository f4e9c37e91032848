"""What all torch methods share, whatever the kind of data."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

import torch
from torch import nn

from data.prepared import Prepared
from dtp.trainer.distributed import process_count
from dtp.trainer.learner import Fetch, TorchLearner
from dtp.trainer.recipe import Recipe
from workflow.engines.torch_device import torch_device
from workflow.engines.trainee import Settings, Trainee
from workflow.running.machine import Machine, describe


def torch_trainee(
    method: str,
    settings: Settings,
    data: Prepared,
    machine: Machine,
    model: nn.Module,
    open_split: Callable[[str, torch.device], Fetch],
) -> Trainee:
    recipe = Recipe.from_settings(settings)
    device = torch_device(machine, recipe.precision)
    fetch = cache(lambda split: open_split(split, device))  # a search never opens the test set
    loss = import_module(method).make_loss(settings)
    fixed_shapes = data.facts["kind"] == "arrays"
    learner = TorchLearner(model, loss, fetch("train"), recipe, device, fixed_shapes=fixed_shapes)

    def hardware() -> dict[str, object]:
        if device.type == "cpu":
            return describe(machine, processes=process_count())
        name = torch.cuda.get_device_name(device)
        return describe(machine, name, processes=process_count(), cuda_graph=learner.replays)

    return Trainee(
        learner,
        lambda split: learner.scores(fetch(split), data.facts["counts"][split]["rows"]),
        learner.weights,
        hardware,
    )
