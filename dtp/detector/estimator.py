"""The model of `dtp fit` as a scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_consistent_length, validate_data

from dtp.detector.budget import BudgetClassifier, groups_of
from dtp.detector.fitting import METHODS, Options
from dtp.detector.fitting.dense import dense_scores
from dtp.detector.fitting.methods import train_dense
from dtp.detector.tables.scaling import Scale


class DeepTopPushClassifier(BudgetClassifier):
    """A small network whose false-positive rate exceeds `fpr` with probability at most `delta`.

    `fit` holds out negatives and sets the threshold on them alone. Numbers need no scaling, and NaN
    is missing. docs/command-line.md lists the parameters and the attributes.
    """

    def __init__(
        self,
        fpr: float = 0.01,
        *,
        delta: float = 0.05,
        method: str = "best",
        epochs: int | None = None,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> None:
        self.fpr = fpr
        self.delta = delta
        self.method = method
        self.epochs = epochs
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are one case."""
        if self.method not in ("best", *METHODS):
            raise ValueError(f"method must be one of {['best', *METHODS]}, not {self.method!r}")
        if self.epochs is not None and not (isinstance(self.epochs, Integral) and self.epochs > 0):
            raise ValueError(f"epochs must be None or a whole number from 1, not {self.epochs!r}")
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_consistent_length(y, groups)
        positive = self._learn_classes(y)
        related = groups_of(X, positive, groups)
        split, seed = self._split(positive, related)
        self._scales = [Scale.learn(column[split.train]) for column in X.T]
        options = Options(self.method, self.fpr, seed, self.epochs, progress=False)
        kept, report = train_dense(self._inputs(X), positive, split, options)
        self._weights, self.method_ = kept.weights, kept.method
        self.comparison_ = report["comparison"]
        if hasattr(self, "feature_names_in_"):  # which scoring then checks
            X = pd.DataFrame(X, columns=self.feature_names_in_)
        return self._set_threshold(X, positive, related, split.held_out)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return dense_scores(self._weights, self._inputs(X)).astype(np.float64)

    def _inputs(self, X: NDArray[np.float64]) -> NDArray[np.float32]:
        return np.hstack([s.apply(column) for s, column in zip(self._scales, X.T, strict=True)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
