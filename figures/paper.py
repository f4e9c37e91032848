"""The paper's own numbers."""

import csv
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

HARDWARE = "an NVIDIA P100"
SEEDS, LEARNING_RATE = 10, 1e-4

#: What the claims call these where they were not run.
LABELS = {"pretrained": "the pretrained classifier", "malware": "the paper's reports"}
METHODS = ("baseline", "deeptoppush", "patmat_np", "tfco", "ap_perf")
_VARIANTS_AND_REFERENCES = ("tfco_authors", "patmat_np_1e-3", "pretrained", "random_forest")
DATASETS = ("fashion_mnist", "cifar100", "svhn", "3a4")  # of Table 3
NOT_OBTAINED = ("svhn", "3a4")  # for the published results
#: The authors' plotted data of Figure 4A have these among CIFAR-100's 9,900 test negatives.
FIGURE_4A_DATASET, FIGURE_4A_RATES = "cifar100", (9 / 9_900, 30 / 9_900)


class Reported(NamedTuple):
    mean: float  # from 0 to 1
    std: float | None = None  # which a single run lacks


#: Table 3, the ImageNet result and Figure 4A: by dataset and FPR, then by method.
TPR: dict[tuple[str, str | float], dict[str, Reported]] = {}
for _row in csv.DictReader(Path(__file__).with_name("paper_tpr.csv").read_text().splitlines()):
    _level = "top" if _row["level"] == "top" else float(Fraction(_row["level"]))
    _values = Reported(*(float(_row[key]) / 100 for key in ("mean", "std") if _row[key]))
    TPR.setdefault((_row["dataset"], _level), {})[_row["method"]] = _values

#: Table 2.
SECONDS_PER_EPOCH = {
    "fashion_mnist": dict(zip(METHODS, (4.4, 4.8, 4.8, 7.2, 95.3), strict=True)),
    "cifar100": dict(zip(METHODS, (5.1, 5.6, 5.6, 6.5, 81.2), strict=True)),
    "svhn": dict(zip(METHODS, (62.8, 66.6, 66.6), strict=False)),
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


def is_added(method: str) -> bool:
    """Whether it is a user's own method, of which the paper knows nothing."""
    return method not in METHODS + _VARIANTS_AND_REFERENCES


def time_ratio(dataset: str, method: str) -> float | None:
    seconds = SECONDS_PER_EPOCH.get(dataset, {})
    return seconds[method] / seconds["baseline"] if method in seconds else None
