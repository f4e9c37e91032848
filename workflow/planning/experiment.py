"""Resolve settings: the defaults, the preset, its entry for the dataset, and then the config.

A preset is a YAML file, which may extend another.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from data import DATASETS
from data.own_options import all_datasets
from dtp.trainer.recipe import recipe_settings
from dtp.trainer.setting import SettingsError, known
from workflow.identity import network_settings
from workflow.methods import METHODS
from workflow.planning.published import PUBLISHED
from workflow.settings import SETTINGS, checked, defaults, method_name

FOLDER = Path(__file__).resolve().parents[1] / "presets"
_PARTS = ("extends", "settings", "datasets", "grid")
_OF_A_COMMAND = {"preset", "partial", "published", "own_datasets", "sweep", *defaults("place")}


class Experiment:
    """A preset, with the changes that a command's config makes to it."""

    def __init__(self, preset: str, config: Mapping[str, Any]) -> None:
        self.preset, self.config = load_preset(preset), dict(config)
        if config.get("published") and (made_with := PUBLISHED / preset / "preset.yaml").exists():
            self.preset = _read_preset(made_with)  # so that a new method is trained as they were
        if "methods" in config:
            self.config["methods"] = [*map(method_name, config["methods"])]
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

    def tasks(self, dataset: str) -> list[int | None]:
        """The classes that are each trained against the rest. The usual one is None, and first."""
        listed, asked = self.datasets[dataset], self.of(dataset)["positive"]
        if not (asked and listed.classes):
            return [None]
        classes = range(listed.classes) if asked == "all" else sorted(asked)
        if classes[-1] >= listed.classes:
            raise SettingsError(
                f"{dataset} has the classes 0 to {listed.classes - 1} for positive."
            )
        others = [each for each in classes if each != listed.usual]
        return [None, *others] if listed.usual in classes else [*others]

    def training(self, dataset: str, method: str, seed: int) -> dict[str, Any]:
        """All that decides a run's result, apart from its data and code."""
        listed, given = METHODS[method], {**self.of(dataset), "seed": seed}
        recipe = {key: given.get(key, s.default) for key, s in recipe_settings().items()}
        if recipe["optimizer"] != "sgd":
            recipe["momentum"] = 0.0
        recipe |= network_settings(given.get("network"))
        own = {k: v if k in listed.fixed else given.get(k, v) for k, v in listed.settings.items()}
        own |= {"method_file": listed.module} if listed.is_own else {}
        taken = {"seed": seed} if listed.framework == "none" else recipe
        return {"dataset": dataset, "method": method, **taken, **own}

    def grid(self, dataset: str, method: str) -> dict[str, list[Any]]:
        """What the method's search varies. A setting that the config fixes is not searched."""
        if not self.of(dataset)["trials"] or not is_compared(method):
            return {}
        shared = self.of(dataset)["grid"] or self.preset["grid"] or load_preset("tuned")["grid"]
        grid = {**shared, **METHODS[method].grid}
        return {key: list(values) for key, values in grid.items() if key not in self.config}

    def starts(self, dataset: str, method: str) -> list[dict[str, Any]]:
        """The set-ups that share a search's trials: the preset's own, and Adam on large batches."""
        usual = self.training(dataset, method, 1)
        taken = {*self.config, *self.grid(dataset, method)}
        other = {"optimizer": "adam", "batch_size": METHODS[method].large_batch}
        other = {key: value for key, value in other.items() if key not in taken}
        own = {key: usual[key] for key in other}
        return [own] if own == other else [own, other]


def is_compared(method: str) -> bool:
    """Whether it is searched and timed. A side check is not, nor a method without a network."""
    return METHODS[method].framework != "none" and not METHODS[method].most_seeds


def _usual_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.by_default]


def preset_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


@cache
def load_preset(name: str) -> dict[str, Any]:
    return _read_preset(FOLDER / f"{known(name, preset_names(), 'preset')}.yaml")


def _read_preset(path: Path) -> dict[str, Any]:
    try:
        given = yaml.safe_load(path.read_bytes())
        parts: dict[str, Any] = {part: {} for part in _PARTS}
        parts |= {known(part, _PARTS, "part"): given[part] for part in given}
        allowed = [key for key in SETTINGS if key not in _OF_A_COMMAND]
        preset = {
            "settings": checked(parts["settings"], allowed),
            "datasets": {
                known(dataset, DATASETS, "dataset"): entry and checked(entry, allowed)
                for dataset, entry in parts["datasets"].items()
            },
            "grid": parts["grid"] and checked({"grid": parts["grid"]})["grid"],
        }
    except SettingsError as error:
        raise SettingsError(f"In {path}: {error}") from None
    except (yaml.YAMLError, TypeError, AttributeError) as error:
        raise SettingsError(f"{path} is not laid out as the other presets are: {error}") from None
    return _merged(load_preset(parts["extends"]) if parts["extends"] else {}, preset)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A dataset's entry that is `null` drops the inherited one."""
    return base | {
        key: _merged(base.get(key) or {}, value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }
