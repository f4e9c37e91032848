"""How a record's settings differ from the paper's protocol."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from data import DATASETS
from figures.paper import is_added
from figures.render.wording import setting_value
from workflow.methods import METHODS
from workflow.planning.experiment import Experiment

# These change the work, but not the update.
_SAME_RESULT = ("seed", "shortcuts", "chunk_size")
# The preset `paper` has our own choice of these, which must not pass for the paper's.
_OURS = ("dual_scale", "ap_solver")
_PAPERS_GPU = "P100"


def differences(kind: str, settings: Mapping[str, Any], device: str = "") -> list[str]:
    dataset, method = settings["dataset"], settings.get("method")
    if dataset not in DATASETS or method not in METHODS:
        return []
    paper = _paper()
    reference = paper.training(dataset, method, 1)
    if kind in ("tracking", "trained_tracking"):
        reference |= {"epochs": paper.general["probe_epochs"], "lr": paper.general["probe_lr"]}
        reference["dataset"] = paper.general["probe_dataset"]
    searched = [*settings.get("grid", ()), *settings.get("starts", [()])[0]]
    ignored = {*_SAME_RESULT, *searched}  # a search only starts from those values
    if kind == "rate_tracking":  # the paper has no such experiment
        ignored |= {"epochs", "lr"}
    found = [
        f"{key} {setting_value(settings[key])} "
        f"({_source(dataset, method, key)}: {setting_value(value)})"
        for key, value in reference.items()
        if key not in ignored and settings.get(key, value) != value
    ]
    if "network" in settings:
        found.append(f"network {settings['network']}")
    if "timing" in kind and device and _PAPERS_GPU not in device:
        found.append(f"device {device} (paper: NVIDIA {_PAPERS_GPU})")
    return found


def _source(dataset: str, method: str, key: str) -> str:
    if is_added(method) and key in METHODS[method].settings:
        return "default"
    # The paper gives no recipe for its malware data, so ours is all that there is to differ from.
    return "paper" if DATASETS[dataset].in_paper and key not in _OURS else "preset paper"


@cache
def _paper() -> Experiment:
    return Experiment("paper", {})
