"""A budget of false alarms for any scikit-learn classifier, and a scorer. Neither imports torch."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_outlier_detector
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d

from dtp import metrics
from dtp.detector.fitting.groups import Groups, find_copies
from dtp.detector.fitting.splits import Split, split_for_threshold
from dtp.detector.neyman_pearson import TooFewNegativesWarning, measure_promise
from dtp.detector.tables.labels import MEANINGS, canonical

SPARSE_BUCKETS = 32  # in the search for copies, the columns of a sparse matrix share this many


class BudgetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Holds out negatives and sets the threshold on them. A subclass trains and scores."""

    fpr: float
    delta: float
    random_state: Any
    pos_label: Any = None
    _scores: Callable[[Any], NDArray[np.float64]]  # higher means positive

    def _learn_classes(self, y: NDArray[Any], also: Any = ()) -> NDArray[np.bool_]:
        """Which rows are positive. `also` has classes that y may lack."""
        check_classification_targets(y)
        self.classes_ = np.unique(np.append(y, also) if len(also) else y)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"the classes {self.classes_}"
            raise ValueError(f"Only binary classification is supported, but y has {found}")
        self._positive = _positive_place(self.classes_, self.pos_label, y)
        self.pos_label_ = self.classes_[self._positive]
        return np.asarray(y == self.pos_label_)

    def _split(self, positive: NDArray[np.bool_], groups: Groups) -> tuple[Split, int]:
        """The split, and the seed that made it."""
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        split = split_for_threshold(positive, groups, self.fpr, self.delta, seed, positive_share=0)
        if set(positive[split.train]) != set(positive) or positive[split.held_out].all():
            raise ValueError(
                "too few rows or groups: training needs both classes, and the threshold needs "
                "other negatives; add some"
            )
        return split, seed

    def _set_threshold(
        self, X: Any, positive: NDArray[np.bool_], groups: Groups, held_out: NDArray[np.int64]
    ) -> Self:
        rows = np.union1d(held_out, np.flatnonzero(positive))  # the positives only show ties
        sample = self._scores(_safe_indexing(X, rows)), positive[rows], groups.take(rows)
        threshold, report = measure_promise(*sample, self.fpr, self.delta)
        self.threshold_, self.promised_fpr_ = threshold.value, threshold.promised_fpr
        for text in report["warnings"]:
            kind = TooFewNegativesWarning if text == threshold.shortfall() else UserWarning
            warnings.warn(text, kind, stacklevel=3)
        return self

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


class FalseAlarmBudget(BudgetClassifier):
    """Any classifier, with a false-positive rate that exceeds `fpr` with probability <= `delta`.

    `fit` holds out negatives, trains a clone of `estimator` on the other rows, and sets the
    threshold on the held-out ones. A `FrozenEstimator` is not trained, so all negatives set the
    threshold, and they must be new to it. An outlier detector is trained on negatives alone.
    docs/command-line.md lists the parameters and the attributes.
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

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Rows with the same value in `groups` are one case. `params` go to the estimator."""
        if not any(hasattr(self.estimator, m) for m in ("decision_function", "predict_proba")):
            raise ValueError("the estimator needs `decision_function` or `predict_proba`")
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        X, y, groups = indexable(X, y, groups)
        self.estimator_ = clone(self.estimator)
        is_frozen = isinstance(self.estimator, FrozenEstimator)
        finds_outliers = is_outlier_detector(self.estimator)
        also = getattr(self.estimator, "classes_", ()) if is_frozen else ()
        if finds_outliers and len(np.unique(y)) == 1:
            also = [True if self.pos_label is None else self.pos_label]
        positive = self._learn_classes(y, also)
        if not np.any(~positive * np.asarray(params.get("sample_weight", 1))):
            raise ValueError("sample_weight is 0 for the whole negative class; give it some weight")
        related = groups_of(X, positive, groups)

        held_out = np.arange(len(y)) if is_frozen else self._split(positive, related)[0].held_out
        if len(rows := np.setdiff1d(np.flatnonzero(~(positive & finds_outliers)), held_out)):
            params = dict.fromkeys(_group_parameters(self.estimator), related.ids) | params
            for name, value in params.items():
                if np.ndim(value) == 1 and len(value) == len(y):
                    params[name] = _safe_indexing(value, rows)
            self.estimator_.fit(_safe_indexing(X, rows), y[rows], **params)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self._set_threshold(X, positive, related, held_out)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        return _scores_of(self.estimator_, X, self._positive)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def tpr_at_fpr_scorer(fpr: float = 0.01, *, pos_label: Any = None) -> Any:
    """`dtp.metrics.tpr_at_fpr` as the `scoring` of any binary classifier that gives scores.

    The positive class is `pos_label`, or the one that the classifier flags, or would by our rule.
    """
    metrics.allowed_false_positives(1, fpr)  # a search would turn a later error into NaN
    return partial(_tpr_at_fpr, fpr=fpr, pos_label=pos_label)


def _tpr_at_fpr(estimator: Any, X: Any, y_true: Any, *, fpr: float, pos_label: Any) -> float:
    if len(estimator.classes_) != 2:
        raise ValueError(f"the scorer needs two classes, not {len(estimator.classes_)}")
    y, label = column_or_1d(y_true), _flagged_label(estimator) if pos_label is None else pos_label
    place = _positive_place(estimator.classes_, label, y)
    return metrics.tpr_at_fpr(y == estimator.classes_[place], _scores_of(estimator, X, place), fpr)


def _flagged_label(estimator: Any) -> Any:
    """The positive class of the classifier within any pipelines and searches, if it has one."""
    if hasattr(estimator, "steps"):
        return _flagged_label(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return _flagged_label(estimator.best_estimator_)
    return getattr(estimator, "pos_label_", getattr(estimator, "pos_label", None))


def _positive_place(classes: NDArray[Any], pos_label: Any, y: NDArray[Any]) -> int:
    labels = np.asarray(classes).tolist()
    if pos_label is not None:
        if pos_label not in labels:
            raise ValueError(f"pos_label is {pos_label!r}, but the labels are {labels}")
        return int(labels.index(pos_label))
    meanings = [MEANINGS.get(canonical(str(label))) for label in labels]
    if set(meanings) == {False, True}:
        return meanings.index(True)
    place = int(np.mean(y == labels[1]) <= 0.5)
    warnings.warn(
        f"of the labels {labels}, {labels[place]!r} is taken as the positive class, since it is "
        "the rarer; pass pos_label to say which is",
        stacklevel=4,
    )
    return place


def _scores_of(estimator: Any, X: Any, place: int) -> NDArray[np.float64]:
    """A classifier's scores for the class at this place in its `classes_`."""
    if hasattr(estimator, "decision_function"):
        rises = place == 1 and not is_outlier_detector(estimator)
        scores = column_or_1d(estimator.decision_function(X)) * (1 if rises else -1)
    else:
        scores = np.asarray(estimator.predict_proba(X))[:, place]
    if np.isnan(scores).any():
        raise ValueError(f"the estimator scores {np.isnan(scores).sum():,} rows as NaN; check them")
    return np.asarray(scores, np.float64)


def _group_parameters(estimator: Any) -> Iterator[str]:
    """The names under which its `fit` takes the groups for a splitter such as `GroupKFold`."""
    for name, value in estimator.get_params().items():
        is_splitter = name.rpartition("__")[2] == "cv"
        if is_splitter and get_routing_for_object(value).consumes("split", ["groups"]):
            yield name.removesuffix("cv") + "groups"


def groups_of(X: Any, positive: NDArray[np.bool_], groups: Any) -> Groups:
    """The groups that the user gave, or else those of copies."""
    if sparse.issparse(X):
        columns = np.arange(X.shape[1])
        factors = np.random.default_rng(0).uniform(1, 2, len(columns))
        X = (X @ sparse.csr_array((factors, (columns, columns % SPARSE_BUCKETS)))).toarray()
    frame = pd.DataFrame(X.reshape(len(X), -1) if isinstance(X, np.ndarray) else X)
    copies = find_copies((_codes(column) for _, column in frame.items()), positive)
    ids = copies.ids if groups is None else _codes(pd.Series(column_or_1d(groups)))
    return Groups(ids, ids, copies.placeholder)


def _codes(values: Any) -> NDArray[Any]:
    hashable = values.map(repr) if values.dtype == object else values  # lists and dicts are not
    return np.asarray(pd.factorize(hashable, use_na_sentinel=False)[0])
