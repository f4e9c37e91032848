"""Every setting, declared once. Those of training are the fields of `Recipe`.

Presets, config files, `--config` and `workflow.train` are all checked against this list, and
docs/reference.md shows it as tables.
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


# fmt: off
SETTINGS = {
    "preset": Setting(TEXT, "The preset that the other settings change.", "paper", "selection"),
    "datasets": Setting(_NAMES, "The datasets. Unless given, the preset's.", None, "selection"),
    "methods": Setting(_NAMES, "The methods. Each runs where it applies.", None, "selection"),
    "seeds": Setting(whole(1), "N means the seeds 1 to N.", 10, "selection"),
    "partial": Setting(FLAG, "Trains nothing, and draws the runs so far.", False, "selection"),
    "published": Setting(FLAG, "Draws [our published records](results.md).", False, "selection"),

    **{name: setting for name, setting in recipe_settings().items() if name != "seed"},
    "network": Setting(NETWORK_FILE, "[Your own](extending.md#a-network), not the dataset's."),
    # Each method gives these its own default.
    "surrogate": Setting(choice("quadratic", "hinge"), "The loss of a positive that is too low."),
    "tau": Setting(_RATE, "The false-positive rate that a method trains for."),
    "dual_scale": Setting(POSITIVE, "TFCO's multiplier learns at this times the rate."),
    "ap_solver": Setting(choice("exact", "package"), "How AP-Perf solves its inner game."),
    "theta": Setting(POSITIVE, "The lower, the more negatives smooth Pat&Mat-NP learns from."),
    "sharpness": Setting(POSITIVE, "ICO multiplies the scores by this before its sigmoid."),
    "beta": Setting(POSITIVE, "SOPA learns from this top share of the negatives."),
    "temperature": Setting(POSITIVE, "The lower, the more SOPA-s weights the highest negatives."),

    "own_datasets": Setting(Values("a mapping", own_datasets),
        "[Your own files](extending.md#your-data-without-code).", None, "data"),
    "backbone": Setting(TEXT, "[ImageNet's](datasets.md#imagenet) frozen network.",
        "google/efficientnet-b0", "data"),
    "positive": Setting(whole(0), "[Another positive class](datasets.md#another-positive-class).",
        None, "data"),
    "smoke": Setting(FLAG, "Takes tiny offline data in place of each dataset.", False, "data"),

    "trials": Setting(whole(0), "The trials of [each search](methods.md#the-search).", 0, "jobs"),
    "sweep": Setting(Values("a mapping", _sweep), "[Values to compare](running.md#sweeps).",
        None, "jobs"),
    "probes": Setting(whole(0), "The probes in each run of Figure 5; 0 makes no figure of bias. "
        "Unless you set it, a run from a trained network takes at most 100.", 200, "jobs"),
    "probe_dataset": Setting(_DATASET, "The dataset of the figures of bias.", "cifar100", "jobs"),
    "probe_epochs": Setting(whole(1), "The length of the runs of Figure 5.", 10, "jobs"),
    "probe_lr": Setting(POSITIVE, "The learning rate of the runs of Figure 5.", 1e-6, "jobs"),
    "bias_batch_sizes": Setting(_SIZES, "The batch sizes of the figure `bias_by_batch`.",
        [16, 32, 128, 512, 2048, 8192, 32768], "jobs"),
    "rates": Setting(list_of(POSITIVE), "The learning rates of the figure `threshold_by_rate`.",
        [1e-6, 1e-5, 1e-4, 1e-3, 1e-2], "jobs"),
    "rate_dataset": Setting(_DATASET, "Its dataset.", "fashion_mnist", "jobs"),
    "rate_seeds": Setting(whole(0), "The most seeds whose trained networks it takes.", 3, "jobs"),
    "timed": Setting(FLAG, "`false` leaves out the timings.", True, "jobs"),
    "timing_rounds": Setting(whole(1), "The turns of each method in a timing.", 200, "jobs"),
    "timing_seconds": Setting(POSITIVE, "The length of such a turn.", 0.05, "jobs"),
    "timing_dataset": Setting(_DATASET, "The dataset of the figure `timing_by_batch`.",
        "fashion_mnist", "jobs"),
    "timing_batch_sizes": Setting(_SIZES, "Its batch sizes, with up to 7 long turns each.",
        [16, 32, 64, 128], "jobs"),

    "fpr": Setting(list_of(_RATE), "Further false-positive rates for the tables.", [], "drawing"),
    "figure_width": Setting(number("a number from 3 to 20", lambda x: 3 <= x <= 20),
        "In inches, [for your own paper](paper.md#figures-for-your-own-paper).", 6.5, "drawing"),
    "figure_footnote": Setting(FLAG, "`false` leaves out a figure's note.", True, "drawing"),
    "figure_svg": Setting(FLAG, "Also writes each figure as SVG.", False, "drawing"),
    "figure_fonts": Setting(FLAG, "Takes the fonts of your `matplotlibrc`.", False, "drawing"),

    "device": Setting(choice("auto", "cpu", "cuda"),
        "`auto` takes a GPU if there is one, and `cuda` insists on it.", "auto", "place"),
    "jobs_per_gpu": Setting(whole(1), "The most jobs that share a GPU.", 4, "place"),
    "processes": Setting(whole(1), "The processes that share one run.", 1, "place"),
    "results": Setting(TEXT, "The folder of records and outputs.", "results", "place"),
    "resources": Setting(TEXT, "The folder of downloads and prepared data.", "resources", "place"),
}
# fmt: on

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
            SETTINGS[_name] = Setting(_BY_TYPE[type(_default)], "A method's own.")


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
