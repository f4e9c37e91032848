"""A scikit-learn classifier with a bounded false-positive rate, and its scorer."""

import warnings
from dataclasses import asdict
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from dtp import metrics
from dtp.fitting import METHODS
from dtp.fitting.dense import dense_scores
from dtp.fitting.dense_training import train_dense
from dtp.fitting.splits import split_for_threshold
from dtp.neyman_pearson import TooFewNegativesWarning, choose_threshold
from dtp.tables.scaling import Scale


class DeepTopPushClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A small network whose false-positive rate exceeds `fpr` with probability at most `delta`.

    `fit` holds out negatives and sets the threshold on them alone. The promise holds if they are
    independent and drawn like the future ones, are used for nothing else, and nothing is refitted
    afterwards. The positive class is `classes_[1]`. Numbers need no scaling, and NaN is missing.

    Parameters
    ----------
    fpr : the budget of false positives, as a share of the negatives.
    delta : the most probability with which the budget is exceeded.
    method : "deeptoppush", "patmat_np", "cross_entropy", or "best" of them on a validation split.
    epochs : passes of cross-entropy, from which the others continue. None suits them to the data.
    random_state : seeds the split, the initial weights and the batches.

    Attributes
    ----------
    threshold_ : the network's score above which a row is flagged; `decision_function` subtracts it.
    promised_fpr_ : `fpr`, or the higher rate that can be promised if the negatives are too few.
    method_ : the method that was kept.
    comparison_ : for each method trained, a dict of its results on the validation split.
    """

    def __init__(
        self,
        fpr: float = 0.01,
        *,
        delta: float = 0.05,
        method: str = "best",
        epochs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.fpr = fpr
        self.delta = delta
        self.method = method
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if self.method not in ("best", *METHODS):
            raise ValueError(f"method must be one of {['best', *METHODS]}, not {self.method!r}")
        if self.epochs is not None and not (isinstance(self.epochs, Integral) and self.epochs > 0):
            raise ValueError(f"epochs must be None or a whole number from 1, not {self.epochs!r}")
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        positive = self._learn_classes(y)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        split = split_for_threshold(positive, self.fpr, self.delta, seed, hold_out_positives=False)

        self._scales = [Scale.learn(column[split.train]) for column in X.T]
        inputs = self._inputs(X)
        options: dict[str, Any] = {"method": self.method, "fpr": self.fpr, "epochs": self.epochs}
        choice = train_dense(inputs, positive, split, seed=seed, progress=False, **options)
        self._weights, self.method_ = choice.weights, choice.method
        self.comparison_ = [asdict(trial) for trial in choice.trials]

        scores = dense_scores(self._weights, inputs[split.held_out])
        threshold = choose_threshold(scores, self.fpr, self.delta)
        self.threshold_, self.promised_fpr_ = threshold.value, threshold.promised_fpr
        if shortfall := threshold.shortfall():
            warnings.warn(shortfall, TooFewNegativesWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """How far each row's score lies above the threshold."""
        check_is_fitted(self, "threshold_")
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return dense_scores(self._weights, self._inputs(X)).astype(np.float64) - self.threshold_

    def predict(self, X: Any) -> NDArray[Any]:
        flagged = self.decision_function(X) > 0
        return np.asarray(self.classes_[flagged.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _learn_classes(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes; "
                "pass `y == positive_value`"
            )
        if len(self.classes_) < 2:
            raise ValueError(f"both classes are needed, but y has one class: {self.classes_[0]}")
        if (codes == 0).sum() < 2:
            raise ValueError("at least 2 negatives are needed: one to train and one to hold out")
        return np.asarray(codes == 1)

    def _inputs(self, X: NDArray[np.float64]) -> NDArray[np.float32]:
        return np.hstack([s.apply(column) for s, column in zip(self._scales, X.T, strict=True)])


def tpr_at_fpr_scorer(fpr: float = 0.01) -> Any:
    """`dtp.metrics.tpr_at_fpr` as the `scoring` of any binary classifier that gives scores."""
    metrics.allowed_false_positives(1, fpr)  # a search would turn a later error into NaN
    return make_scorer(_tpr_at_fpr, response_method=("decision_function", "predict_proba"), fpr=fpr)


def _tpr_at_fpr(y_true: Any, y_score: Any, fpr: float) -> float:
    # scikit-learn gives the scores of the class that sorts last, which may be text.
    return metrics.tpr_at_fpr(np.unique(y_true, return_inverse=True)[1], y_score, fpr)
