"""Resolve settings: the defaults, the preset, its entry for the dataset, and then the config."""

from collections.abc import Mapping
from typing import Any

from data.own_options import all_datasets
from dtp.trainer.recipe import recipe_settings
from workflow.identity import network_settings
from workflow.methods import METHODS
from workflow.planning.presets import load_preset
from workflow.settings import defaults


class Experiment:
    """A preset, with the changes that a command's config makes to it."""

    def __init__(self, preset: str, config: Mapping[str, Any]) -> None:
        self.preset, self.config = load_preset(preset), config
        self.own_datasets = config.get("own_datasets", {})
        self.datasets = all_datasets(self.own_datasets)
        self.general = self.of("")
        self.selected = list(
            config.get("datasets") or self.own_datasets or self.general["datasets"]
        )

    def of(self, dataset: str) -> dict[str, Any]:
        entry = self.preset["datasets"].get(dataset) or {}
        if dataset in self.own_datasets:
            # Plain SGD barely trains the JSON model, so documents get the reports' recipe.
            like = "sandbox_reports" if self.datasets[dataset].kind == "documents" else None
            methods = [*_usual_methods(), *(self.preset["settings"].get("methods") or ())]
            entry = {**(self.preset["datasets"].get(like) or {}), "methods": methods}
        return {**defaults(), **self.preset["settings"], **entry, **self.config}

    def methods(self, dataset: str) -> list[str]:
        named = self.of(dataset)["methods"] or _usual_methods()
        suiting = {dataset, self.datasets[dataset].kind}
        return [m for m in METHODS if m in named and suiting & set(METHODS[m].only or suiting)]

    def seeds(self, dataset: str, method: str) -> range:
        listed, asked = METHODS[method], self.of(dataset)["seeds"]
        return range(1, 1 + (min(asked, listed.most_seeds or asked) if listed.seeded else 1))

    def training(self, dataset: str, method: str, seed: int) -> dict[str, Any]:
        """All that decides a run's result, apart from its data and code."""
        listed, given = METHODS[method], {**self.of(dataset), "seed": seed}
        recipe = {key: given.get(key, s.default) for key, s in recipe_settings().items()}
        if recipe["optimizer"] != "sgd":
            recipe["momentum"] = 0.0
        recipe |= network_settings(given.get("network"))
        own = {k: v if k in listed.fixed else given.get(k, v) for k, v in listed.settings.items()}
        taken = {"seed": seed} if listed.framework == "none" else recipe
        return {"dataset": dataset, "method": method, **taken, **own}

    def grid(self, dataset: str, method: str) -> dict[str, list[Any]]:
        """What the method's search varies. A setting that the config fixes is not searched."""
        if not self.of(dataset)["trials"] or not is_compared(method):
            return {}
        shared = self.preset["grid"] or load_preset("tuned")["grid"]
        grid = {**shared, **METHODS[method].grid}
        return {key: list(values) for key, values in grid.items() if key not in self.config}


def is_compared(method: str) -> bool:
    """Whether it is searched and timed. A side check is not, nor a method without a network."""
    return METHODS[method].framework != "none" and not METHODS[method].most_seeds


def _usual_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.by_default]
