"""Every setting, declared once. Those of training are the fields of `Recipe`.

Presets, config files, `--config` and `workflow.train` are all checked against this list, and
docs/reference.md says what each one means.
"""

import math
from collections.abc import Collection, Mapping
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
from workflow.methods import METHODS

_NAMES, _SIZES = list_of(TEXT), list_of(whole(2))
_RATE = number("a number above 0, up to 1", lambda x: 0 < x <= 1)
_DATASET = Values("a dataset of images or vectors", TEXT.parse)


def _sweep(name: str, given: Any) -> dict[str, list[Any]]:
    if not isinstance(given, Mapping) or not given:
        raise SettingsError(f"{name} maps each setting to a list of values; use --configfile.")
    return lists_of_values(given, "setting to sweep")


def lists_of_values(given: Mapping[str, Any], what: str = "setting") -> dict[str, list[Any]]:
    """For some settings of training, the values that a sweep or a search tries."""
    training = [key for key, setting in SETTINGS.items() if setting.affects == "training"]
    keys = [known(key, training, what) for key in given]
    return {key: list_of(SETTINGS[key].values).parse(key, given[key]) for key in keys}


SETTINGS = {
    "preset": Setting(TEXT, "paper", "selection"),
    "datasets": Setting(_NAMES, None, "selection"),
    "methods": Setting(_NAMES, None, "selection"),
    "seeds": Setting(whole(1), 10, "selection"),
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
    "own_datasets": Setting(Values("a mapping", own_datasets), None, "data"),
    "backbone": Setting(TEXT, None, "data"),
    "image_size": Setting(whole(8), None, "data"),
    "positive": Setting(whole(0), None, "data"),
    "smoke": Setting(FLAG, False, "data"),
    "trials": Setting(whole(0), 0, "jobs"),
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
for _method in METHODS.values():
    for _name, _default in _method.settings.items():
        if _name not in SETTINGS and type(_default) in _BY_TYPE:
            SETTINGS[_name] = Setting(_BY_TYPE[type(_default)])


def defaults(affecting: str | None = None) -> dict[str, Any]:
    """Of the settings outside training, whose defaults depend on no method."""
    return {
        name: setting.default
        for name, setting in SETTINGS.items()
        if setting.affects != "training" and affecting in (None, setting.affects)
    }


def checked(given: Mapping[str, Any], allowed: Collection[str] = SETTINGS) -> dict[str, Any]:
    """The settings, with every key known, and every value valid and in its proper type."""
    found = {k: SETTINGS[known(k, allowed, "setting")].values.parse(k, given[k]) for k in given}
    own = found.get("own_datasets", {})
    for name in found.get("methods", []):
        known(name, METHODS, "method")
    for name in found.get("datasets", []):
        known(name, [*own, *DATASETS], "dataset")
    for key in found:
        if SETTINGS[key].values is _DATASET:
            known(found[key], [*own, *(n for n, d in DATASETS.items() if d.kind == "arrays")], key)
    return found
