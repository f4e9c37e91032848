"""The network and the inputs of a dataset of JSON documents."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from data.prepared import Prepared
from dtp.hmil import Documents, Hmil, Schema
from dtp.trainer.learner import Fetch
from dtp.trainer.recipe import Recipe
from workflow.running.machine import SkipError


def build_network(settings: Mapping[str, Any], data: Prepared, device: torch.device) -> Hmil:
    if "network" in settings:
        raise SkipError(f"It has documents, and {settings['network']} takes images or vectors.")
    schema = Schema.load(data.folder / "schema.json")
    return Hmil(schema, Recipe.from_settings(settings).seed, **data.facts["network"])


def open_split(folder: Path, split: str, device: torch.device) -> Fetch:
    return Documents(folder / split).fetch
