"""The pretrained classifier as it is: its summed probabilities of the positive classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def score(folder: Path, settings: Mapping[str, Any]) -> NDArray[Any]:
    return np.asarray(np.load(folder / "test_pretrained.npy"))
