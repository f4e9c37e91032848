"""Read a checkpoint from the time when TFCO's network and optimiser were TensorFlow's."""

import numpy as np

from dtp.records.records import Arrays

_IN_A_LAYER = ("weight", "running_var", "bias", "running_mean")
_OUTPUTS_FIRST = {1: (0,), 2: (1, 0), 4: (3, 2, 0, 1)}


def from_tensorflow(saved: Arrays, state: Arrays, layers: int) -> Arrays:
    """Fill a new learner's `state` from the numbered weights, moments and package's variables."""
    arrays = (saved[str(i)] for i in range(len(saved)))

    def next_weights() -> np.ndarray:
        array = next(arrays)
        return array.transpose(_OUTPUTS_FIRST[array.ndim])

    for position in range(layers):
        for name in _IN_A_LAYER:
            if (key := f"model/layers.{position}.{name}") in state:
                state[key] = next_weights()
    steps = next(arrays).astype(np.float32)
    for key in state:
        if key.startswith("optimizer"):
            state[key] = steps if key.endswith("/step") else next_weights()
    return state | {"loss/variables": np.hstack(list(arrays), dtype=np.float64)}
