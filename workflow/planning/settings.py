"""Resolve settings: the preset, then its entry for the dataset, then `--config`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from dtp.trainer.recipe import Recipe
from workflow.methods import METHODS
from workflow.planning.config import all_datasets
from workflow.planning.errors import SettingsError
from workflow.planning.presets import load_preset

# TFCO's step is its package's: it has none of these, and no bfloat16.
_TORCH_ONLY = ("average", "chunk_size", "warm_up", "flip", "shift")


class Settings:
    def __init__(self, preset: str, config: Mapping[str, Any]) -> None:
        self.preset, self.config = load_preset(preset), config
        self.datasets = all_datasets(config)
        self.general: dict[str, Any] = {**self.preset["settings"], **config}

    def of(self, dataset: str) -> dict[str, Any]:
        entry = self.preset["datasets"].get(dataset, {})
        if dataset in self.config.get("own_datasets", {}):
            # Plain SGD barely trains the JSON model, so documents get the reports' recipe.
            like = "sandbox_reports" if self.datasets[dataset].kind == "documents" else None
            entry = {**self.preset["datasets"].get(like, {}), "methods": None}
        return {**self.preset["settings"], **entry, **self.config}

    def selected_datasets(self) -> list[str]:
        names = self.config.get("datasets") or self.config.get("own_datasets")
        return list(names or self.general["datasets"])

    def methods(self, dataset: str) -> list[str]:
        named = self.of(dataset).get("methods") or [m for m in METHODS if METHODS[m].by_default]
        return [name for name in METHODS if name in named and self.applies(name, dataset)]

    def applies(self, method: str, dataset: str) -> bool:
        only = METHODS[method].only
        return not only or dataset in only or self.datasets[dataset].kind in only

    def check_methods(self) -> None:
        for method in self.config.get("methods", []):
            if not any(self.applies(method, dataset) for dataset in self.selected_datasets()):
                raise SettingsError(
                    f"The method {method} is only for {' and '.join(METHODS[method].only)}, and "
                    "so for none of the chosen datasets. Change `methods` or `datasets`."
                )

    def seeds(self, dataset: str, method: str) -> range:
        return range(1, 1 + (self.of(dataset)["seeds"] if METHODS[method].seeded else 1))

    def training(self, dataset: str, method: str, seed: int) -> dict[str, Any]:
        """All that decides a run's result, apart from its data and code."""
        listed, given = METHODS[method], self.of(dataset)
        own = {key: given.get(key, default) for key, default in listed.settings.items()}
        if listed.framework == "none":
            return {"dataset": dataset, "method": method, "seed": seed, **own}
        defaults = asdict(Recipe(seed=seed))
        recipe = {key: type(value)(given.get(key, value)) for key, value in defaults.items()}
        if listed.framework == "tensorflow":
            recipe |= {key: defaults[key] for key in _TORCH_ONLY}
            recipe["precision"] = recipe["precision"].replace("bf16", "float32")
        return {"dataset": dataset, "method": method, **recipe, **own}

    def grid(self, dataset: str, method: str) -> dict[str, list[Any]]:
        """What the method's search varies. A setting that `--config` fixes is not searched."""
        if not self.of(dataset).get("trials") or METHODS[method].framework == "none":
            return {}
        tuned = self.preset if "grid" in self.preset else load_preset("tuned")
        grid = {**tuned["grid"], **METHODS[method].grid}
        return {key: list(values) for key, values in grid.items() if key not in self.config}
