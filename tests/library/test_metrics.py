from fractions import Fraction

import numpy as np
import pytest
import torch
from sklearn import metrics as sklearn

from dtp import metrics

SEEDS = range(40)


def problem(seed):
    """Odd seeds have many ties."""
    random = np.random.default_rng(seed)
    labels = np.append(random.random(random.integers(2, 200)) < 0.3, [True, False, False])
    scores = random.normal(size=len(labels)) + labels
    return labels, scores.round() if seed % 2 else scores


def by_counting(labels, scores, fpr):
    negatives = sorted(scores[~labels], reverse=True)
    k = max(k for k in range(len(negatives) + 1) if Fraction(k, len(negatives)) <= Fraction(fpr))
    threshold = negatives[k] if k < len(negatives) else -np.inf
    return sum(score > threshold for score in scores[labels]) / labels.sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_tpr_equals_a_count(seed):
    labels, scores = problem(seed)
    for fpr in "0", "0.01", "0.1", "0.29", "0.5", "1":
        assert metrics.tpr_at_fpr(labels, scores, float(fpr)) == by_counting(labels, scores, fpr)
    one_negative = Fraction(1, int((~labels).sum()))
    assert metrics.tpr_at_top(labels, scores) == by_counting(labels, scores, one_negative)


@pytest.mark.parametrize("seed", SEEDS)
def test_curve_and_auc_equal_scikit_learns(seed):
    labels, scores = problem(seed)
    fprs, tprs, _ = sklearn.roc_curve(labels, scores, drop_intermediate=False)
    for fpr, tpr in zip(*metrics.roc_curve(labels, scores), strict=True):
        assert tpr == pytest.approx(tprs[fprs <= fpr].max())
    assert metrics.auc(labels, scores) == pytest.approx(sklearn.roc_auc_score(labels, scores))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_partial_auc_equals_scikit_learns_before_its_standardisation(seed):
    labels, scores = problem(seed)
    least, most = 0.2**2 / 2, 0.2
    area = least + (2 * sklearn.roc_auc_score(labels, scores, max_fpr=0.2) - 1) * (most - least)
    assert metrics.partial_auc(labels, scores, 0.2) == pytest.approx(area / 0.2)


def test_a_rate_that_floats_cannot_hold_allows_its_false_positives():
    assert all(metrics.allowed_false_positives(100, k / 100) == k for k in range(101))


def test_a_constant_scorer_catches_nothing():
    assert metrics.tpr_at_fpr([0, 0, 0, 1], [5, 5, 5, 5], 0.9) == 0


@pytest.mark.parametrize("labels", [[0, 0, 1], [-1, -1, 1], [False, False, True], [1.0, 1.0, 2.0]])
def test_the_larger_label_is_positive(labels):
    scores = torch.tensor([[1.0], [2.0], [3.0]], dtype=torch.bfloat16, requires_grad=True)
    assert metrics.tpr_at_fpr(labels, scores, 0) == 1


@pytest.mark.parametrize(
    ("labels", "scores", "fpr", "message"),
    [
        ([0, 1], [0.1, np.nan], 0.1, "NaN"),
        ([0, 1], [0.1, None], 0.1, "NaN"),
        ([1, 1], [0.1, 0.2], 0.1, "both classes"),
        ([], [], 0.1, "both classes"),
        ([0, 1, 2], [1, 2, 3], 0.1, "two values"),
        ([0, np.nan], [1, 2], 0.1, "unlabelled"),
        (["no", "yes"], [1, 2], 0.1, "which class is positive"),
        ([0, 1], [1, 2, 3], 0.1, "one score"),
        ([0, 1], [[1, 2], [3, 4]], 0.1, "one score"),
        ([0, 1], ["a", "b"], 0.1, "numbers"),
        ([0, 1], [1, 2], 5, "between 0 and 1"),
        ([0, 1], [1, 2], np.nan, "between 0 and 1"),
    ],
)
def test_bad_input_gets_an_error_and_no_number(labels, scores, fpr, message):
    with pytest.raises(ValueError, match=message):
        metrics.tpr_at_fpr(labels, scores, fpr)
