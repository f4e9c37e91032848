"""The `--config` keys, checked before anything runs. docs/running.md describes them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from data import DATASETS, OWN_OPTIONS, Dataset
from workflow.methods import METHODS
from workflow.planning.errors import SettingsError, known
from workflow.planning.presets import preset_names

Parser = Callable[[str, Any], Any]


def _number(kind: type, holds: Callable[[float], bool], wanted: str) -> Parser:
    def parse(key: str, value: Any) -> Any:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not (math.isfinite(number) and kind(number) == number and holds(number)):
            raise SettingsError(f"{key} must be {wanted}, but is {value!r}.")
        return kind(number)

    return parse


def _whole(least: int) -> Parser:
    return _number(int, lambda n: n >= least, f"a whole number from {least}")


def _flag(key: str, value: Any) -> bool:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    return words[known(str(value).lower(), words, f"value of {key}")]


def _choice(*choices: str) -> Parser:
    return lambda key, value: known(str(value), choices, key)


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str | int | float) or value == "":
        raise SettingsError(f"{key} must be some text, but is {value!r}.")
    return str(value)


def _names(key: str, value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple) else str(value or "").split(",")
    names = list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))
    if not names:
        raise SettingsError(f"{key} is empty; give names with commas between them.")
    return names


def _own_datasets(key: str, value: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(value, Mapping) or not all(isinstance(e, Mapping) for e in value.values()):
        raise SettingsError(f"{key} maps each name to a `path` and a `label`; use --configfile.")
    own = {
        str(name): {option: given for option, given in entry.items() if given is not None}
        for name, entry in value.items()
    }
    for name, entry in own.items():
        if name in DATASETS or not re.fullmatch(r"\w[\w-]*", name):
            raise SettingsError(
                f"{name!r} cannot name a dataset: it becomes part of file names, so use letters, "
                "digits, _ and -, and none of the built-in names."
            )
        for option in entry:
            known(option, OWN_OPTIONS, f"option of the dataset {name}")
        if absent := {"path", "label"} - entry.keys():
            raise SettingsError(f"The dataset {name} needs a {' and a '.join(sorted(absent))}.")
        for option in {"path", "test_path"} & entry.keys():
            entry[option] = str(Path(_text(option, entry[option])).expanduser().absolute())
            if not Path(entry[option]).exists():
                raise SettingsError(f"There is no {entry[option]}; check the {option} of {name}.")
    return own


_POSITIVE = _number(float, lambda x: x > 0, "a number above 0")
_BY_TYPE: dict[type, Parser] = {
    bool: _flag,
    int: _number(int, math.isfinite, "a whole number"),
    float: _number(float, math.isfinite, "a number"),
    str: _text,
}

PARSERS: dict[str, Parser] = {
    # Each method's own settings. A method with another tau is another method.
    **{
        key: _BY_TYPE[type(default)]
        for method in METHODS.values()
        for key, default in method.settings.items()
        if key != "tau" and type(default) in _BY_TYPE
    },
    "preset": lambda key, value: known(str(value), preset_names(), key),
    "datasets": _names,
    "methods": _names,
    "own_datasets": _own_datasets,
    "seeds": _whole(1),
    "epochs": _whole(1),
    "lr": _POSITIVE,
    "batch_size": _whole(2),
    "optimizer": _choice("sgd", "adam"),
    "momentum": _number(float, lambda x: 0 <= x < 1, "at least 0 and below 1"),
    "penalty": _number(float, lambda x: x >= 0, "at least 0"),
    "schedule": _choice("constant", "cosine"),
    "average": _number(float, lambda x: 0 <= x <= 1, "between 0 and 1"),
    "warm_up": _number(float, lambda x: 0 <= x < 1, "at least 0 and below 1"),
    "flip": _flag,
    "shift": _whole(0),
    "precision": _choice("float32", "tf32", "bf16"),
    "chunk_size": _whole(0),
    "shortcuts": _flag,
    "surrogate": _choice("quadratic", "hinge"),
    "dual_scale": _POSITIVE,
    "ap_solver": _choice("exact", "package"),
    "backbone": _text,
    "trials": _whole(0),
    "timed": _flag,
    "probes": _whole(0),
    "probe_dataset": _text,
    "probe_epochs": _whole(1),
    "probe_lr": _POSITIVE,
    "device": _choice("auto", "cpu", "cuda"),
    "processes": _whole(1),
    "jobs_per_gpu": _whole(1),
    "partial": _flag,
    "published": _flag,
    "results": _text,
    "resources": _text,
}

#: What a single run is also given, but `--config` is not.
RUN_PARSERS = {"seed": _whole(0), "tau": _number(float, lambda x: 0 < x <= 1, "in (0, 1]")}


def check_config(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Snakemake's `config`, with every key known and every value in its proper type."""
    config = {key: PARSERS[known(key, PARSERS, "setting")](key, raw[key]) for key in raw}
    datasets = all_datasets(config)
    for name in config.get("datasets", []):
        known(name, datasets, "dataset")
    for name in config.get("methods", []):
        known(name, METHODS, "method")
    if "probe_dataset" in config:
        known(config["probe_dataset"], _of_arrays(datasets), "probe_dataset")
    return config


def all_datasets(config: Mapping[str, Any]) -> dict[str, Dataset]:
    """The user's own, and then the built-in ones from the cheapest."""
    own = {
        # Their size is not known before they are read, so the estimate of time leaves them out.
        name: Dataset(name, "data.own", train_rows=0, step_ms=0, kind=_kind(entry["path"]))
        for name, entry in config.get("own_datasets", {}).items()
    }
    return {**own, **DATASETS}


def _of_arrays(datasets: Mapping[str, Dataset]) -> Iterable[str]:
    return (name for name, dataset in datasets.items() if dataset.kind == "arrays")


def _kind(path: str) -> str:
    is_json = re.search(r"\.(jsonl|ndjson|json)(\.(gz|xz|bz2))?$", path, re.IGNORECASE)
    return "documents" if is_json else "arrays"
