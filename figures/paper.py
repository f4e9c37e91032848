"""The paper's own numbers, and the rule for when they may stand beside ours."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from figures.results import Entry, Results
from figures.stats.intervals import Estimate, difference

OTHER_DATA, OTHER_NETWORK = "not the paper's data", "not the paper's network"
HARDWARE = "an NVIDIA P100"
SEEDS, LEARNING_RATE = 10, 1e-4

_LABELS = {
    "baseline": "BaseLine",
    "deeptoppush": "DeepTopPush",
    "patmat_np": "Pat&Mat-NP",
    "patmat_np_1e-3": "Pat&Mat-NP (0.1%)",
    "tfco": "TFCO",
    "tfco_authors": "TFCO (authors' settings)",
    "ap_perf": "AP-Perf",
    "pretrained": "the pretrained classifier",
    "fashion_mnist": "FashionMNIST",
    "cifar100": "CIFAR-100",
    "svhn": "SVHN",
    "3a4": "3A4",
    "imagenet": "ImageNet",
    "malware": "the paper's reports",
}
_METHODS = ("baseline", "deeptoppush", "patmat_np", "tfco", "ap_perf")
# Table 3, in percent: the mean and the standard deviation, which a single run lacks.
_Rows = dict[str, list[tuple[float, float | None]]]
_AT_THE_TOP: _Rows = {
    "fashion_mnist": [(5.06, 1.41), (27.30, 5.91), (22.21, 5.62), (11.30, 3.44), (9.90, None)],
    "cifar100": [(1.70, 0.46), (14.40, 5.44), (8.10, 3.45), (7.70, 2.28), (5.00, None)],
    "3a4": [(2.58, 0.61), (5.61, 1.70), (3.79, 0.90), (3.03, 1.52), (3.03, None)],
    "svhn": [(6.51, 1.37), (12.21, 5.39), (12.07, 4.41)],
}
_AT_ONE_PERCENT: _Rows = {
    "fashion_mnist": [(63.14, 1.39), (75.37, 1.18), (74.11, 1.00), (73.27, 2.92), (64.60, None)],
    "cifar100": [(49.40, 4.90), (70.20, 2.14), (66.30, 2.33), (67.30, 1.79), (65.00, None)],
    "3a4": [(57.80, 0.35), (60.08, 3.35), (65.91, 0.59), (54.55, 10.22), (63.64, None)],
    "svhn": [(84.72, 0.84), (91.05, 1.45), (91.07, 0.30)],
}
# From the points that the authors plot in Figure 4A: CIFAR-100, with its 9,900 test negatives.
_FIGURE_4A = {
    9 / 9_900: (7.8, 35.2, 23.8, 31.1, 19.0),
    30 / 9_900: (21.1, 54.2, 49.0, 45.0, 40.0),
}
FIGURE_4A_DATASET, FIGURE_4A_RATES = "cifar100", tuple(_FIGURE_4A)
_BY_LEVEL: dict[str | float, _Rows] = {"top": _AT_THE_TOP, 0.01: _AT_ONE_PERCENT}
for _rate, _means in _FIGURE_4A.items():
    _BY_LEVEL[_rate] = {FIGURE_4A_DATASET: [(mean, None) for mean in _means]}


@dataclass(frozen=True)
class Reported:
    mean: float  # from 0 to 1
    std: float | None = None


#: By dataset and FPR, then by method.
TPR: dict[tuple[str, str | float], dict[str, Reported]] = {
    (dataset, level): {
        method: Reported(mean / 100, std and std / 100)
        for method, (mean, std) in zip(_METHODS, row, strict=False)
    }
    for level, rows in _BY_LEVEL.items()
    for dataset, row in rows.items()
} | {("imagenet", "top"): {"pretrained": Reported(0.68), "deeptoppush": Reported(0.70)}}

#: Table 2.
SECONDS_PER_EPOCH = {
    "fashion_mnist": dict(zip(_METHODS, (4.4, 4.8, 4.8, 7.2, 95.3), strict=True)),
    "cifar100": dict(zip(_METHODS, (5.1, 5.6, 5.6, 6.5, 81.2), strict=True)),
    "svhn": dict(zip(_METHODS, (62.8, 66.6, 66.6), strict=False)),
}

#: Table 4: the rows and the share of positives in each split.
COUNTS = {
    "fashion_mnist": {"train": (60_000, 0.1), "test": (10_000, 0.1)},
    "cifar100": {"train": (50_000, 0.01), "test": (10_000, 0.01)},
    "svhn": {"train": (604_388, 0.1728), "test": (26_032, 0.1959)},
    "imagenet": {"train": (1_281_167, 0.0051), "test": (50_000, 0.005)},
    "3a4": {"train": (37_241, 0.0098), "test": (37_241, 0.0107)},
}

MALWARE_DETECTED, MALWARE_FPR = 0.46, 1e-5

#: From the points that the authors plot in Figure 5: Algorithm 2, then Algorithm 1.
TRACKING_DATASET = "cifar100"
TRUE_THRESHOLD_SHARES = (0.63, 0.007)
MEAN_ANGLES = (34.8, 85.7)
ANGLES_UNDER_90 = 0.63  # of Algorithm 2; the paper's text says that all are


def reported(dataset: str, level: str | float, method: str) -> Reported | None:
    """Both our set-ups of TFCO stand beside the paper's one."""
    return TPR.get((dataset, level), {}).get("tfco" if method == "tfco_authors" else method)


def lead(one: Reported, other: Reported) -> Estimate | None:
    """The difference of two of its means, with their uncertainty; None if either is one run."""
    if one.std is None or other.std is None:
        return None
    return difference(
        Estimate(one.mean, one.std / math.sqrt(SEEDS), SEEDS - 1),
        Estimate(other.mean, other.std / math.sqrt(SEEDS), SEEDS - 1),
    )


def why_not_comparable(results: Results, dataset: str, entries: Iterable[Entry]) -> str:
    """Why the paper's values may not stand beside these entries, or "" if they may."""
    if results.smoke:
        return "smoke data"
    entries = list(entries)
    if any("network" in entry.facts.get("settings", ()) for entry in entries):
        return OTHER_NETWORK
    if caveats := sorted({entry.facts.get("caveat") or "" for entry in entries} - {""}):
        return "; ".join(caveats)
    known = results.datasets.get(dataset)
    return "" if known and known.in_paper else OTHER_DATA


def is_added(method: str) -> bool:
    """Whether it is a user's own method, of which the paper knows nothing."""
    return method not in (
        *_METHODS,
        "tfco_authors",
        "patmat_np_1e-3",
        "pretrained",
        "random_forest",
    )


def method_label(results: Results, method: str) -> str:
    """A claim may name a method or a dataset that these results lack."""
    known = results.methods.get(method)
    return known.label if known else _LABELS.get(method, method)


def dataset_label(results: Results, dataset: str) -> str:
    known = results.datasets.get(dataset)
    return known.label if known else _LABELS.get(dataset, dataset)


def time_ratio(dataset: str, method: str) -> float | None:
    seconds = SECONDS_PER_EPOCH.get(dataset, {})
    return seconds[method] / seconds["baseline"] if method in seconds else None
