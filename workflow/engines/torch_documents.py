"""A torch method on JSON documents."""

import torch

from data.prepared import Prepared
from dtp.hmil import Documents, Hmil, Schema
from dtp.trainer.learner import Fetch
from dtp.trainer.recipe import Recipe
from workflow.engines.torch_trainee import torch_trainee
from workflow.engines.trainee import Settings, Trainee
from workflow.running.machine import Machine


def set_up(method: str, settings: Settings, data: Prepared, machine: Machine) -> Trainee:
    def open_split(split: str, device: torch.device) -> Fetch:
        return Documents(data.folder / split).fetch

    schema = Schema.load(data.folder / "schema.json")
    model = Hmil(schema, Recipe.from_settings(settings).seed, **data.facts["network"])
    return torch_trainee(method, settings, data, machine, model, open_split)
