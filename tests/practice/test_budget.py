import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from dtp import DeepTopPushClassifier, FalseAlarmBudget, metrics, tpr_at_fpr_scorer
from dtp.detector.neyman_pearson import choose_threshold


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
    held_out = spy.scored_[0][: -y.sum()]
    assert set(held_out[:, 1]).isdisjoint(spy.trained_[:, 1])
    assert len(np.unique(held_out, axis=0)) >= 299


def test_a_frozen_model_gives_all_negatives_to_the_threshold():
    (x, y), trained = shifted(600), LogisticRegression().fit(*shifted(200, 1))
    model = FalseAlarmBudget(FrozenEstimator(trained)).fit(x, y)
    scores = trained.decision_function(x)
    assert model.threshold_ == pytest.approx(choose_threshold(scores[~y], 0.01, 0.05).value)
    with pytest.raises(ValueError, match=r"the classes are \[0 1 2\]"):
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
