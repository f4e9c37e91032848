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
        entry = self.preset["datasets"].get(dataset, {})
        if dataset in self.own_datasets:
            # Plain SGD barely trains the JSON model, so documents get the reports' recipe.
            like = "sandbox_reports" if self.datasets[dataset].kind == "documents" else None
            methods = [*_usual_methods(), *(self.preset["settings"].get("methods") or ())]
            entry = {**self.preset["datasets"].get(like, {}), "methods": methods}
        return {**defaults(), **self.preset["settings"], **entry, **self.config}

    def methods(self, dataset: str) -> list[str]:
        named = self.of(dataset)["methods"] or _usual_methods()
        suiting = {dataset, self.datasets[dataset].kind}
        return [m for m in METHODS if m in named and suiting & set(METHODS[m].only or suiting)]

    def seeds(self, dataset: str, method: str) -> range:
        return range(1, 1 + (self.of(dataset)["seeds"] if METHODS[method].seeded else 1))

    def training(self, dataset: str, method: str, seed: int) -> dict[str, Any]:
        """All that decides a run's result, apart from its data and code."""
        listed, given = METHODS[method], {**self.of(dataset), "seed": seed}
        recipe = {
            key: given.get(key, s.default)
            for key, s in recipe_settings().items()
            if listed.framework != "none" or key == "seed"
        }
        own = {k: v if k in listed.fixed else given.get(k, v) for k, v in listed.settings.items()}
        own |= network_settings(given.get("network")) if listed.framework != "none" else {}
        return {"dataset": dataset, "method": method, **recipe, **own}

    def grid(self, dataset: str, method: str) -> dict[str, list[Any]]:
        """What the method's search varies. A setting that the config fixes is not searched."""
        if not self.of(dataset)["trials"] or METHODS[method].framework == "none":
            return {}
        shared = self.preset["grid"] or load_preset("tuned")["grid"]
        grid = {**shared, **METHODS[method].grid, **self.preset["method_grids"].get(method, {})}
        return {key: list(values) for key, values in grid.items() if key not in self.config}


def _usual_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.by_default]
