"""A reference for the sandbox reports: a random forest on how often each call is made."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

TREES = 300


def score(folder: Path, settings: Mapping[str, Any]) -> NDArray[np.float64]:
    """Fit on a prepared folder's training set, and score its test set."""
    if not (folder / "train_counts.npy").is_file():
        raise ValueError(f"the random forest needs counts of calls, which {folder} does not have")
    train, test = (np.log1p(np.load(folder / f"{split}_counts.npy")) for split in ("train", "test"))
    forest = RandomForestClassifier(TREES, random_state=settings["seed"])
    forest.fit(train, np.load(folder / "train_labels.npy"))
    return np.asarray(forest.predict_proba(test)[:, 1], np.float64)
