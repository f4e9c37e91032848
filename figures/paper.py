"""The paper's own numbers, and the rule for when they may stand beside ours."""

from collections.abc import Iterable
from dataclasses import dataclass

from figures.results import Entry, Results

OTHER_DATA = "not the paper's data"
SEEDS = 10
HARDWARE = "an NVIDIA P100"

_METHODS = ("baseline", "deeptoppush", "patmat_np", "tfco", "ap_perf")
# Table 3, in percent: the mean and the standard deviation, which a single run lacks.
_TABLE_3: dict[tuple[str, str | float], list[tuple[float, float | None]]] = {
    ("fashion_mnist", "top"): [(5.06, 1.41), (27.30, 5.91), (22.21, 5.62), (11.30, 3.44), (9.90, None)],
    ("cifar100", "top"): [(1.70, 0.46), (14.40, 5.44), (8.10, 3.45), (7.70, 2.28), (5.00, None)],
    ("3a4", "top"): [(2.58, 0.61), (5.61, 1.70), (3.79, 0.90), (3.03, 1.52), (3.03, None)],
    ("svhn", "top"): [(6.51, 1.37), (12.21, 5.39), (12.07, 4.41)],
    ("fashion_mnist", 0.01): [(63.14, 1.39), (75.37, 1.18), (74.11, 1.00), (73.27, 2.92), (64.60, None)],
    ("cifar100", 0.01): [(49.40, 4.90), (70.20, 2.14), (66.30, 2.33), (67.30, 1.79), (65.00, None)],
    ("3a4", 0.01): [(57.80, 0.35), (60.08, 3.35), (65.91, 0.59), (54.55, 10.22), (63.64, None)],
    ("svhn", 0.01): [(84.72, 0.84), (91.05, 1.45), (91.07, 0.30)],
}  # fmt: skip


@dataclass(frozen=True)
class Reported:
    mean: float  # from 0 to 1
    std: float | None = None


#: By dataset and FPR, then by method.
TPR: dict[tuple[str, str | float], dict[str, Reported]] = {
    key: {
        method: Reported(mean / 100, std and std / 100)
        for method, (mean, std) in zip(_METHODS, row, strict=False)
    }
    for key, row in _TABLE_3.items()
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

#: From the points that the authors plot in Figure 5: Algorithm 2, then Algorithm 1.
TRACKING_DATASET = "cifar100"
TRUE_THRESHOLD_SHARES = (0.63, 0.007)
MEAN_ANGLES = (34.8, 85.7)


def why_not_comparable(results: Results, dataset: str, entries: Iterable[Entry]) -> str:
    """Why the paper's values may not stand beside these entries, or "" if they may."""
    if results.smoke:
        return "smoke data"
    if caveats := sorted({entry.facts.get("caveat") or "" for entry in entries} - {""}):
        return "; ".join(caveats)
    known = results.datasets.get(dataset)
    return "" if known and known.in_paper else OTHER_DATA


def time_ratio(dataset: str, method: str) -> float | None:
    seconds = SECONDS_PER_EPOCH.get(dataset, {})
    return seconds[method] / seconds["baseline"] if method in seconds else None
