"""A budget of false alarms for any scikit-learn classifier, and a scorer. Neither imports torch."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d

from dtp import metrics
from dtp.detector.fitting.copies import counted_once, find_copies
from dtp.detector.fitting.splits import Split, split_for_threshold
from dtp.detector.neyman_pearson import TooFewNegativesWarning, choose_threshold
from dtp.detector.tables.labels import meaning_of


class BudgetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Holds out negatives and sets the threshold on them. A subclass trains and scores."""

    fpr: float
    delta: float
    random_state: Any
    pos_label: Any = None
    _positive = 1  # the positive class's place in `classes_`

    def _train(self, X: Any, y: NDArray[Any], split: Split, seed: int) -> None:
        """Learn from any rows but `split.held_out`."""
        raise NotImplementedError

    def _scores(self, X: Any) -> NDArray[np.float64]:
        """Higher means positive."""
        raise NotImplementedError

    def _fit(self, X: Any, y: NDArray[Any], groups: Any, *, holds_out_all: bool = False) -> Self:
        positive = self._learn_classes(y)
        groups = None if groups is None else _codes(column_or_1d(groups))
        copies = find_copies(_columns(X, groups), len(y))
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        if holds_out_all:
            split = Split(np.arange(0), np.arange(0), np.arange(len(y)))
        else:
            options: dict[str, Any] = {"groups": groups, "copies": copies}
            split = split_for_threshold(
                positive, self.fpr, self.delta, seed, hold_out_positives=False, **options
            )
            if len(set(positive[split.train])) < 2 or positive[split.held_out].all():
                raise ValueError(
                    "too few rows or groups: training needs both classes, and the threshold needs "
                    "other negatives; add some"
                )
        self._train(X, y, split, seed)
        negatives = split.held_out[~positive[split.held_out]]
        scores = self._scores(_safe_indexing(X, negatives))
        once = counted_once(copies, positive)[negatives]
        threshold = choose_threshold(scores, self.fpr, self.delta, once)
        self.threshold_, self.promised_fpr_ = threshold.value, threshold.promised_fpr
        if shortfall := threshold.shortfall():
            warnings.warn(shortfall, TooFewNegativesWarning, stacklevel=3)
        return self

    def _learn_classes(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes; "
                "pass `y == positive_value`"
            )
        if len(self.classes_) < 2:
            found = f"one class: {self.classes_[0]}" if len(y) else "no rows"
            raise ValueError(f"both classes are needed, but y has {found}")
        self._positive = _positive_place(self.classes_, self.pos_label)
        return np.asarray(codes == self._positive)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Each score's distance from the threshold. Above 0 means `classes_[1]`, as is usual."""
        check_is_fitted(self, "threshold_")
        if self._positive:
            return self._scores(X) - float(self.threshold_)
        return float(np.nextafter(self.threshold_, np.inf)) - self._scores(X)  # a tie is negative

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "threshold_")
        flagged = self._scores(X) > self.threshold_
        return np.asarray(self.classes_[np.where(flagged, self._positive, 1 - self._positive)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class FalseAlarmBudget(MetaEstimatorMixin, BudgetClassifier):  # type: ignore[misc]
    """Any classifier, with a false-positive rate that exceeds `fpr` with probability <= `delta`.

    `fit` holds out negatives, trains a clone of `estimator` on the other rows, and sets the
    threshold on the held-out ones. A `FrozenEstimator` is not trained, so all negatives set the
    threshold, and they must be new to it.

    Parameters
    ----------
    estimator : a binary classifier or pipeline with `decision_function` or `predict_proba`.
    fpr : the budget of false positives, as a share of the negatives.
    delta : the most probability with which the budget is exceeded.
    pos_label : the class to flag. None is the label that sorts last.
    random_state : seeds the choice of the held-out rows.

    Attributes
    ----------
    estimator_ : the trained estimator.
    threshold_ : the positive class's score above which a row is flagged.
    promised_fpr_ : `fpr`, or the higher rate that can be promised if the negatives are too few.
    """

    def __init__(
        self,
        estimator: Any,
        fpr: float = 0.01,
        *,
        delta: float = 0.05,
        pos_label: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.fpr = fpr
        self.delta = delta
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are all held out, or none is."""
        if not any(hasattr(self.estimator, m) for m in ("decision_function", "predict_proba")):
            raise ValueError("the estimator needs `decision_function` or `predict_proba`")
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        X, y, groups = indexable(X, y, groups)
        return self._fit(X, y, groups, holds_out_all=isinstance(self.estimator, FrozenEstimator))

    def _train(self, X: Any, y: NDArray[Any], split: Split, seed: int) -> None:
        self.estimator_ = clone(self.estimator)
        if len(rows := np.setdiff1d(np.arange(len(y)), split.held_out)):
            self.estimator_.fit(_safe_indexing(X, rows), y[rows])
        if list(known := self.estimator_.classes_) != list(self.classes_):
            raise ValueError(f"the estimator's classes are {known}, but y has {self.classes_}")
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))

    def _scores(self, X: Any) -> NDArray[np.float64]:
        return _scores_of(self.estimator_, X, self._positive)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def tpr_at_fpr_scorer(fpr: float = 0.01, *, pos_label: Any = None) -> Any:
    """`dtp.metrics.tpr_at_fpr` as the `scoring` of any binary classifier that gives scores.

    The positive class is `pos_label`, or else the classifier's, or else the label that sorts last.
    """
    metrics.allowed_false_positives(1, fpr)  # a search would turn a later error into NaN
    return _TprAtFpr(fpr, pos_label)


@dataclass(frozen=True)
class _TprAtFpr:
    fpr: float
    pos_label: Any

    def __call__(self, estimator: Any, X: Any, y_true: Any) -> float:
        last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        label = getattr(last, "pos_label", None) if self.pos_label is None else self.pos_label
        if len(estimator.classes_) != 2:
            raise ValueError(f"the scorer needs two classes, not {len(estimator.classes_)}")
        place = _positive_place(estimator.classes_, label)
        positive = column_or_1d(y_true) == estimator.classes_[place]
        return metrics.tpr_at_fpr(positive, _scores_of(estimator, X, place), self.fpr)


def _positive_place(classes: NDArray[Any], pos_label: Any) -> int:
    labels = np.asarray(classes).tolist()
    if pos_label is None:
        if isinstance(labels[1], str) and list(map(meaning_of, labels)) != [False, True]:
            warnings.warn(
                f"of the labels {labels}, {labels[1]!r} is taken as the positive class, only "
                "because it sorts last; pass pos_label to say which is",
                stacklevel=5,
            )
        return 1
    if pos_label not in labels:
        raise ValueError(f"pos_label is {pos_label!r}, but the labels are {labels}")
    return int(labels.index(pos_label))


def _scores_of(estimator: Any, X: Any, place: int) -> NDArray[np.float64]:
    """A classifier's scores for the class at this place in its `classes_`."""
    if hasattr(estimator, "decision_function"):
        scores = column_or_1d(estimator.decision_function(X)) * (1 if place else -1)
    else:
        scores = np.asarray(estimator.predict_proba(X))[:, place]
    return np.asarray(scores, np.float64)


def _columns(X: Any, groups: NDArray[Any] | None) -> Iterator[NDArray[Any]]:
    """What tells the rows apart, for `find_copies`."""
    if groups is not None:
        yield groups
    if sparse.issparse(X):
        rows = X.tolil()
        yield _codes(pd.Series(zip(map(tuple, rows.rows), map(tuple, rows.data), strict=True)))
    else:
        flat = X.reshape(len(X), -1) if isinstance(X, np.ndarray) else X
        yield from (_codes(column) for _, column in pd.DataFrame(flat).items())


def _codes(values: Any) -> NDArray[Any]:
    try:
        return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])
    except TypeError:  # lists and dicts have no hash
        return _codes(pd.Series(map(repr, values)))
