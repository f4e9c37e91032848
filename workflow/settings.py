"""Every setting, declared once. Those of training are the fields of `Recipe`.

Presets, config files, `--config` and `workflow.train` are all checked against this list, and
docs/reference.md says what each one means.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from data import DATASETS
from data.own_options import own_datasets
from dtp.trainer.network_file import NETWORK_FILE
from dtp.trainer.recipe import recipe_settings
from dtp.trainer.setting import (
    FLAG,
    POSITIVE,
    TEXT,
    Setting,
    SettingsError,
    Values,
    choice,
    known,
    list_of,
    number,
    whole,
)  # fmt: skip
from workflow.methods import METHODS, Method
from workflow.methods.own import read_method

_NAMES, _SIZES = list_of(TEXT), list_of(whole(2))
_RATE = number("a number above 0, up to 1", lambda x: 0 < x <= 1)
_DATASET = Values("a dataset of images or vectors", TEXT.parse)


def _classes(name: str, given: Any) -> Any:
    listed = given if isinstance(given, list) else str(given)
    return given if given == "all" else list_of(whole(0)).parse(name, listed)


def _sweep(name: str, given: Any) -> dict[str, list[Any]]:
    training = [key for key, setting in SETTINGS.items() if setting.affects == "training"]
    return _lists_of_values(name, given, training, "setting to sweep")


def _grid(name: str, given: Any, own: Collection[str] = ()) -> dict[str, list[Any]]:
    shared = [key for key in recipe_settings() if key != "seed"]
    return _lists_of_values(name, given, [*own, *shared], "setting to search")


def _lists_of_values(name: str, given: Any, keys: list[str], what: str) -> dict[str, list[Any]]:
    if not isinstance(given, Mapping) or not given:
        raise SettingsError(f"{name} maps each setting to a list of values; use --configfile.")
    return {k: list_of(SETTINGS[known(k, keys, what)].values).parse(k, given[k]) for k in given}


SETTINGS = {
    "preset": Setting(TEXT, "paper", "selection"),
    "datasets": Setting(_NAMES, None, "selection"),
    "methods": Setting(_NAMES, None, "selection"),
    "seeds": Setting(whole(1), 10, "selection"),
    "positive": Setting(Values("`all`, or a list of classes", _classes), None, "selection"),
    "partial": Setting(FLAG, False, "selection"),
    "published": Setting(FLAG, False, "selection"),
    **{name: setting for name, setting in recipe_settings().items() if name != "seed"},
    "network": Setting(NETWORK_FILE),
    # Each method gives these its own default.
    "surrogate": Setting(choice("quadratic", "hinge")),
    "tau": Setting(_RATE),
    "dual_scale": Setting(POSITIVE),
    "ap_solver": Setting(choice("exact", "package")),
    "theta": Setting(POSITIVE),
    "sharpness": Setting(POSITIVE),
    "beta": Setting(POSITIVE),
    "temperature": Setting(POSITIVE),
    "negative_weight": Setting(POSITIVE),
    "own_datasets": Setting(Values("a mapping", own_datasets), None, "data"),
    "backbone": Setting(TEXT, None, "data"),
    "image_size": Setting(whole(8), None, "data"),
    "smoke": Setting(FLAG, False, "data"),
    "trials": Setting(whole(0), 0, "jobs"),
    "grid": Setting(Values("a mapping", _grid), None, "jobs"),
    "search_tasks": Setting(whole(1), 10, "jobs"),
    "sweep": Setting(Values("a mapping", _sweep), None, "jobs"),
    "probes": Setting(whole(0), 200, "jobs"),
    "probe_dataset": Setting(_DATASET, "cifar100", "jobs"),
    "probe_epochs": Setting(whole(1), 10, "jobs"),
    "probe_lr": Setting(POSITIVE, 1e-6, "jobs"),
    "bias_batch_sizes": Setting(_SIZES, [16, 32, 128, 512, 2048, 8192, 32768], "jobs"),
    "rates": Setting(list_of(POSITIVE), [1e-6, 1e-5, 1e-4, 1e-3, 1e-2], "jobs"),
    "rate_dataset": Setting(_DATASET, "fashion_mnist", "jobs"),
    "rate_seeds": Setting(whole(0), 3, "jobs"),
    "timed": Setting(FLAG, True, "jobs"),
    "timing_rounds": Setting(whole(1), 200, "jobs"),
    "timing_seconds": Setting(POSITIVE, 0.05, "jobs"),
    "timing_dataset": Setting(_DATASET, "fashion_mnist", "jobs"),
    "timing_batch_sizes": Setting(_SIZES, [16, 32, 64, 128], "jobs"),
    "fpr": Setting(list_of(_RATE), [], "drawing"),
    "figure_width": Setting(
        number("a number from 3 to 20", lambda x: 3 <= x <= 20), 6.5, "drawing"
    ),
    "figure_footnote": Setting(FLAG, True, "drawing"),
    "figure_svg": Setting(FLAG, False, "drawing"),
    "figure_fonts": Setting(FLAG, False, "drawing"),
    "device": Setting(choice("auto", "cpu", "cuda"), "auto", "place"),
    "jobs_per_gpu": Setting(whole(1), 4, "place"),
    "stack": Setting(whole(1), None, "place"),
    "processes": Setting(whole(1), 1, "place"),
    "results": Setting(TEXT, "results", "place"),
    "resources": Setting(TEXT, "resources", "place"),
}

#: A method's own setting needs no line above: its default gives it its type.
_BY_TYPE = {
    bool: FLAG,
    int: number("a whole number", math.isfinite, int),
    float: number("a number", math.isfinite),
    str: TEXT,
}


def _declare_settings_of(method: Method) -> None:
    for name, default in method.settings.items():
        if name not in SETTINGS and type(default) in _BY_TYPE:
            SETTINGS[name] = Setting(_BY_TYPE[type(default)])


_RESERVED = {name for name, setting in SETTINGS.items() if setting.affects != "training"}
_RESERVED |= {*recipe_settings(), "dataset", "method", "network", "method_file", "tasks", "starts"}
for _method in METHODS.values():
    _declare_settings_of(_method)


def method_name(given: str) -> str:
    """A listed method's name. A user's FILE.py:NAME joins the list, under NAME."""
    if ":" not in given:
        return known(given, METHODS, "method")
    method = read_method(given)
    if METHODS.get(method.loss, method).module != given:
        raise SettingsError(f"There is another method {method.loss}; rename the class of {given}.")
    if taken := _RESERVED & method.settings.keys():
        raise SettingsError(f"{given}: {min(taken)} is a setting of the workflow; rename yours.")
    _declare_settings_of(method)
    grid = method.grid and _grid("grid", method.grid, method.settings)
    METHODS[method.loss] = replace(method, grid=grid)
    return method.loss


def defaults(affecting: str | None = None) -> dict[str, Any]:
    """Of the settings outside training, whose defaults depend on no method."""
    return {
        name: setting.default
        for name, setting in SETTINGS.items()
        if setting.affects != "training" and affecting in (None, setting.affects)
    }


def checked(given: Mapping[str, Any], allowed: Collection[str] = SETTINGS) -> dict[str, Any]:
    """The settings, with every key known, and every value valid and in its proper type."""
    for name in _NAMES.parse("methods", given["methods"]) if "methods" in given else ():
        method_name(name)  # first, since it may bring settings
    found = {k: SETTINGS[known(k, allowed, "setting")].values.parse(k, given[k]) for k in given}
    own = found.get("own_datasets", {})
    for name in found.get("datasets", []):
        known(name, [*own, *DATASETS], "dataset")
    for key in found:
        if SETTINGS[key].values is _DATASET:
            known(found[key], [*own, *(n for n, d in DATASETS.items() if d.kind == "arrays")], key)
    return found
