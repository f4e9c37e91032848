"""The presets: one YAML file each, which may extend another."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from data import DATASETS
from dtp.trainer.setting import SettingsError, known, list_of
from workflow.settings import SETTINGS, checked, defaults

FOLDER = Path(__file__).resolve().parents[1] / "presets"
_PARTS = ("extends", "settings", "datasets", "grid")
_OF_A_COMMAND = {"preset", "partial", "published", "own_datasets", "sweep", *defaults("place")}


def preset_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


@cache
def load_preset(name: str) -> dict[str, Any]:
    path = FOLDER / f"{known(name, preset_names(), 'preset')}.yaml"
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
            "grid": _grid(parts["grid"]),
        }
    except SettingsError as error:
        raise SettingsError(f"In {path}: {error}") from None
    except (yaml.YAMLError, TypeError, AttributeError) as error:
        raise SettingsError(f"{path} is not laid out as the other presets are: {error}") from None
    return _merged(load_preset(parts["extends"]) if parts["extends"] else {}, preset)


def _grid(given: dict[str, Any]) -> dict[str, list[Any]]:
    keys = [known(key, SETTINGS, "setting") for key in given]
    return {key: list_of(SETTINGS[key].values).parse(key, given[key]) for key in keys}


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A dataset's entry that is `null` drops the inherited one."""
    return base | {
        key: _merged(base.get(key) or {}, value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }
