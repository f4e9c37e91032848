"""Which surrogate suits `dtp fit` on tables: python -m benchmarks.surrogates

Each method is judged on the classifier's validation rows, by the partial AUC that it chooses by.
"""

import warnings
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.stats import sem

from benchmarks.tables import datasets
from dtp.detector.estimator import DeepTopPushClassifier
from dtp.detector.fitting import methods
from dtp.detector.neyman_pearson import TooFewNegativesWarning

DRAWS = 2, 3, 4  # `tables quality` reports on draw 1
LOSSES = {"deeptoppush": "DeepTopPush", "patmat_np": "PatMatNP"}


def merits(x: NDArray[Any], y: NDArray[np.bool_], surrogate: str, seed: int) -> NDArray[Any]:
    losses = {name: partial(vars(methods)[name], surrogate=surrogate) for name in LOSSES.values()}
    with patch.dict(vars(methods), losses):
        trials = DeepTopPushClassifier(random_state=seed).fit(x, y).comparison_
    found = {trial["method"]: trial["partial_auc"] for trial in trials}
    return np.array([found[method] for method in LOSSES])


def main() -> None:
    warnings.simplefilter("ignore", TooFewNegativesWarning)
    gains = []
    for draw in DRAWS:
        for name, x, y in datasets(draw):
            gains.append(100 * (merits(x, y, "hinge", draw) - merits(x, y, "quadratic", draw)))
            print(f"  {name}, draw {draw}: {gains[-1].round(1)}", flush=True)
    for method, gain in zip(LOSSES, np.transpose(gains), strict=True):
        print(
            f"{method}: the hinge gains {gain.mean():+.1f} points (standard error "
            f"{sem(gain):.1f}); ahead in {(gain > 0).sum()} and behind in {(gain < 0).sum()}"
        )


if __name__ == "__main__":
    main()
