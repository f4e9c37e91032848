import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from dtp import DeepTopPushClassifier, FalseAlarmBudget, metrics, tpr_at_fpr_scorer


def shifted(rows, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.2
    return random.normal(size=(rows, 2)) + 3 * y[:, None], y


class Spy(ClassifierMixin, BaseEstimator):
    """Scores by the first column, and remembers the rows that it saw."""

    def fit(self, x, y):
        self.classes_, self.trained_, self.scored_ = np.unique(y), x, []
        return self

    def decision_function(self, x):
        self.scored_.append(x)
        return x[:, 0]


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    results = check_estimator(FalseAlarmBudget(LogisticRegression()), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_the_promise_holds_over_repeated_fits():
    fits = (FalseAlarmBudget(Spy(), 0.1, delta=0.2, random_state=seed) for seed in range(300))
    thresholds = [model.fit(*shifted(400, seed)).threshold_ for seed, model in enumerate(fits)]
    assert 0.05 < np.mean(stats.norm.sf(thresholds) > 0.1) < 0.2


@pytest.mark.parametrize("related_by", ["groups", "copies"])
def test_related_rows_stay_on_one_side(related_by):
    x, y = shifted(4000)
    x[:, 1] = groups = np.arange(4000) % 1000
    if related_by == "copies":
        x, y, groups = x[groups], y[groups], None
    spy = FalseAlarmBudget(Spy(), random_state=0).fit(x, y, groups).estimator_
    [scored] = spy.scored_
    held_out = scored[~np.isin(scored[:, 0], x[y, 0])]  # all positives are scored, to find ties
    assert set(held_out[:, 1]).isdisjoint(spy.trained_[:, 1])
    assert len(np.unique(held_out, axis=0)) >= 299


def test_a_frozen_model_gives_all_negatives_to_the_threshold():
    (x, y), trained = shifted(600), LogisticRegression().fit(*shifted(200, 1))
    model = FalseAlarmBudget(FrozenEstimator(trained)).fit(x, y)
    scores = trained.decision_function(x)
    above = (scores[~y] > model.threshold_).sum()
    assert (
        stats.binom.cdf(above, (~y).sum(), 0.01)
        <= 0.05
        < stats.binom.cdf(above + 1, (~y).sum(), 0.01)
    )
    with pytest.raises(ValueError, match=r"the classes \[0 1 2\]"):
        model.fit(x, y + 1)


def test_frames_and_texts_reach_the_pipeline_as_they_are(payments):
    frame = payments(1000).set_index(np.arange(1000)[::-1])
    columns = make_column_transformer((OneHotEncoder(), ["city"]), (StandardScaler(), ["amount"]))
    for first, x in ((columns, frame.drop(columns="fraud")), (CountVectorizer(), list(frame.note))):
        model = FalseAlarmBudget(make_pipeline(first, LogisticRegression()), 0.05, random_state=0)
        assert metrics.auc(frame.fraud, model.fit(x, frame.fraud).decision_function(x)) > 0.7


@pytest.mark.parametrize(
    "model",
    [
        FalseAlarmBudget(LogisticRegression(), random_state=0),
        FalseAlarmBudget(GaussianNB(), random_state=0),
        DeepTopPushClassifier(method="cross_entropy", epochs=10, random_state=0),
    ],
)
def test_pos_label_chooses_the_class_that_is_flagged(model):
    x, y = shifted(1000)
    labels = pd.Series(np.where(y, "fraud", "legit"))
    with pytest.warns(UserWarning, match="'fraud' is taken as the positive class"):
        by_default = model.set_params(pos_label=None, fpr=0.05).fit(x, labels).predict(x)
    expected = model.fit(x, y).predict(x)
    model.set_params(pos_label="fraud").fit(x, labels)
    assert model.predict(x).tolist() == by_default.tolist()
    assert (model.predict(x) == "fraud").tolist() == expected.tolist()
    assert (model.decision_function(x) > 0).tolist() == (~expected).tolist()
    assert get_scorer("roc_auc")(model, x, labels) > 0.9
    own = metrics.tpr_at_fpr(y, -model.decision_function(x), 0.01)
    for scorer in (tpr_at_fpr_scorer(), tpr_at_fpr_scorer(pos_label="fraud")):
        assert scorer(model, x, labels) == own
    with pytest.raises(ValueError, match="pos_label is 'scam'"):
        model.set_params(pos_label="scam").fit(x, labels)


@pytest.mark.parametrize(
    ("rare", "common", "positive"),
    [("Yes", "no", "Yes"), ("no", "Yes", "Yes"), (0, 1, 1), (-1, 1, 1), (1, 2, 1), (2, 1, 2)],
)
def test_known_spellings_decide_the_positive_class_and_else_the_rarer(rare, common, positive):
    x, y = shifted(1000)
    labels, model = np.where(y, rare, common), FalseAlarmBudget(LogisticRegression(), 0.1)
    with warnings.catch_warnings(record=True, action="always") as caught:
        flagged = model.fit(x, labels).predict(x) == positive
    assert flagged[labels != positive].mean() < 0.2 < 0.9 < flagged[labels == positive].mean()
    assert any("the rarer" in str(each.message) for each in caught) == (2 in (rare, common))


def test_the_scorer_finds_the_positive_class_within_a_search():
    x, y = shifted(1000)
    x, y = x + np.random.default_rng(1).normal(size=x.shape) * 3 * y[:, None], 1 - y
    budget = FalseAlarmBudget(LogisticRegression(), 0.1, pos_label=0, random_state=0)
    grid = {"falsealarmbudget__estimator__C": [1]}
    search = GridSearchCV(make_pipeline(budget), grid, scoring=tpr_at_fpr_scorer(), cv=2).fit(x, y)
    expected = metrics.tpr_at_fpr(y == 0, -search.decision_function(x), 0.01)
    assert tpr_at_fpr_scorer()(search, x, y) == expected
    assert tpr_at_fpr_scorer(pos_label=1)(search, x, y) < expected - 0.2


def test_a_score_of_nan_is_an_error_and_not_a_negative():
    model = FalseAlarmBudget(Spy(), 0.1).fit(*shifted(500))
    with pytest.raises(ValueError, match="1 rows as NaN"):
        model.predict(np.array([[np.nan, 0], [1, 0]]))


def test_a_model_with_few_scores_is_told_of_its_ties():
    with pytest.warns(UserWarning, match=r"of the negatives and \d+ of the positives tie"):
        FalseAlarmBudget(DecisionTreeClassifier(max_depth=1), random_state=0).fit(*shifted(4000))


def test_fit_parameters_reach_the_estimator_with_their_rows():
    class Weighted(Spy):
        def fit(self, x, y, sample_weight, note):
            self.given_ = sample_weight, note
            return super().fit(x, y)

    x, y = shifted(500)
    model = FalseAlarmBudget(Weighted(), 0.1).fit(x, y, sample_weight=x[:, 1] ** 2, note="kept")
    np.testing.assert_equal(model.estimator_.given_, (model.estimator_.trained_[:, 1] ** 2, "kept"))


@pytest.mark.parametrize("wrap", [lambda search: search, make_pipeline])
def test_groups_reach_an_inner_splitter(wrap):
    x, y = shifted(600)
    x[:, 1] = groups = np.arange(600) // 3

    def shares_a_group(spy, x, y):
        return float(np.isin(x[:, 1], spy.trained_[:, 1]).any())

    search = GridSearchCV(Spy(), {}, scoring=shares_a_group, cv=GroupKFold(2, shuffle=True))
    trained = FalseAlarmBudget(wrap(search), 0.1).fit(x, y, groups).estimator_
    assert (trained[-1] if wrap is make_pipeline else trained).best_score_ == 0


@pytest.mark.parametrize("with_positives", [True, False])
@pytest.mark.parametrize("frozen", ["classifier", "forest", None])
def test_an_outlier_detector_and_a_frozen_model_need_only_negatives(frozen, with_positives):
    (x, y), (old_x, old_y), (new_x, new_y) = (shifted(1000, seed) for seed in range(3))
    estimator = IsolationForest(n_estimators=10, random_state=0)
    if frozen == "classifier":
        estimator = FrozenEstimator(LogisticRegression().fit(old_x, old_y))
    elif frozen:
        estimator = FrozenEstimator(estimator.fit(old_x[~old_y]))
    rows = ~y | with_positives
    flagged = FalseAlarmBudget(estimator, 0.1, random_state=0).fit(x[rows], y[rows]).predict(new_x)
    assert flagged[~new_y].mean() < 0.12 < 0.9 < flagged[new_y].mean()


def test_copies_in_a_sparse_matrix_count_once_but_its_categories_do_not():
    x, y = shifted(200)
    categories = OneHotEncoder().fit_transform(np.random.default_rng(0).integers(2, size=(4000, 6)))
    model = FalseAlarmBudget(LogisticRegression(), random_state=0)
    assert model.fit(categories, np.tile(y, 20)).promised_fpr_ == 0.01
    with pytest.warns(UserWarning, match="independent held-out negatives"):
        model.fit(sparse.csr_array(np.tile(x, (20, 1))), np.tile(y, 20))
