"""Binary labels, checked in one place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_array(values: Any) -> NDArray[Any]:
    """Accept lists, pandas columns and tensors; a single column becomes a vector."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values  # NumPy lacks bfloat16
    array = np.asarray(values)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def positive_mask(labels: Any) -> NDArray[np.bool_]:
    """Which samples are positive: those with the larger of two numeric labels."""
    array = as_array(labels)
    if array.ndim != 1:
        raise ValueError(f"labels must be a vector, but have shape {array.shape}")
    if array.dtype.kind not in "biuf":
        if not all(isinstance(label, int | float | np.number | np.bool_) for label in array):
            raise ValueError(
                "labels must be numbers or booleans, since text does not say which class is "
                "positive; pass `labels == positive_value`"
            )
        array = array.astype(float)
    if not np.isfinite(array).all():
        raise ValueError("labels contain NaN or infinity; remove the unlabelled samples")
    values = np.unique(array)
    if len(values) < 2:
        found = f"every label is {values[0]}" if len(values) else "there are no labels"
        raise ValueError(f"both classes are needed, but {found}")
    if len(values) > 2:
        raise ValueError(
            f"labels must take two values, but take {len(values)}, such as {values[:4].tolist()}; "
            "pass `labels == positive_value`"
        )
    return np.asarray(array == values[1])
