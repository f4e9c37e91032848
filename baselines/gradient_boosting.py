"""A reference for tables: scikit-learn's gradient boosting, with its default settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits


def score(folder: Path, settings: Mapping[str, Any]) -> NDArray[np.float64]:
    """Fit on a prepared folder's training set, and score its test set."""
    train, test = (np.load(folder / f"{split}_inputs.npy") for split in ("train", "test"))
    model = HistGradientBoostingClassifier(random_state=settings["seed"])
    with threadpool_limits(1):  # a job has one core
        model.fit(train.reshape(len(train), -1), np.load(folder / "train_labels.npy"))
        return np.asarray(model.decision_function(test.reshape(len(test), -1)), np.float64)
