import numpy as np
import pytest
import torch
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from dtp import DeepTopPushClassifier, TooFewNegativesWarning, metrics, tpr_at_fpr_scorer
from dtp.detector.fitting import METHODS, selection
from dtp.detector.fitting.dense import LAYERS, dense_scores
from dtp.detector.fitting.groups import find_copies
from dtp.detector.fitting.splits import split_for_threshold
from dtp.trainer.networks import Network


def gaussians(rows, seed):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.2
    return random.normal(size=(rows, 4)) + 2 * y[:, None] * [1, 1, 0, 0], y


@pytest.mark.filterwarnings("ignore::dtp.TooFewNegativesWarning")
def test_it_passes_scikit_learns_checks():
    results = check_estimator(DeepTopPushClassifier(epochs=10), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_it_nears_the_best_possible_on_raw_numbers_with_gaps():
    def raw(x):
        x = np.column_stack([1e6 * x[:, 0], np.exp(x[:, 1]), x[:, 2:]])
        x[::7, 2] = np.nan
        return x

    (x, y), (new_x, new_y) = gaussians(2000, 0), gaussians(20_000, 1)
    generator = torch.get_rng_state()
    model = DeepTopPushClassifier(random_state=0).fit(raw(x), y)
    assert torch.equal(generator, torch.get_rng_state())
    best = metrics.tpr_at_fpr(new_y, new_x[:, :2].sum(1), 0.01)
    assert tpr_at_fpr_scorer()(model, raw(new_x), new_y) > best - 0.05
    assert len(model.comparison_) == 3


@pytest.mark.parametrize(("gain", "fewest", "most"), [(0, 0, 5), (1.5, 38, 40)])
def test_cross_entropy_is_left_for_a_real_lead_and_not_for_noise(monkeypatch, gain, fewest, most):
    """Training is replaced by scores of known quality. Two of three equal fits have a leader."""
    random, y = np.random.default_rng(0), np.arange(1000) % 5 == 0

    def kept():
        gains = {method: 1.5 + gain * (method == "deeptoppush") for method in METHODS}
        fits = [selection.Candidate(m, {}, random.normal(y * g)) for m, g in gains.items()]
        return selection.MethodSelector(y, 0.01).choose(fits)[0].method

    monkeypatch.setattr(selection, "RESAMPLES", 120)
    assert fewest <= sum(kept() != "cross_entropy" for _ in range(40)) <= most


def test_the_promise_holds_over_repeated_fits():
    new_x, new_y = gaussians(10_000, 1000)
    rates = []
    for seed in range(60):
        model = DeepTopPushClassifier(0.1, delta=0.1, method="cross_entropy", epochs=5)
        model.set_params(random_state=seed).fit(*gaussians(400, seed))
        rates.append(model.predict(new_x[~new_y]).mean())
    assert np.sum(np.array(rates) > 0.1) <= 12  # more has a chance under 1% if the promise holds
    assert np.mean(rates) > 0.04


def test_the_negatives_of_the_threshold_influence_nothing_else():
    x, y = gaussians(1000, 0)
    seed = np.random.RandomState(0).randint(2**31 - 1)
    separate = find_copies([np.arange(1000)], y)
    held_out = split_for_threshold(y, separate, 0.01, 0.05, seed, positive_share=0).held_out
    changed = x.copy()
    changed[held_out] += 3
    one, other = (DeepTopPushClassifier(epochs=3, random_state=0).fit(v, y) for v in (x, changed))
    assert one.comparison_ == other.comparison_
    assert one.threshold_ < other.threshold_
    scores = [model.decision_function(x) + model.threshold_ for model in (one, other)]
    np.testing.assert_allclose(*scores, atol=1e-12)


def test_too_few_negatives_warn_with_the_rate_that_can_be_promised():
    with pytest.warns(TooFewNegativesWarning, match=r"299 .* only 50, .* promise is 5.82%"):
        model = DeepTopPushClassifier(epochs=1).fit(
            np.arange(120.0)[:, None], np.arange(120) >= 100
        )
    assert model.promised_fpr_ == pytest.approx(1 - 0.05 ** (1 / 50))


def test_it_is_searched_in_a_pipeline_with_text_labels():
    x, y = gaussians(1500, 0)
    pipeline = make_pipeline(StandardScaler(), DeepTopPushClassifier(epochs=10, random_state=0))
    grid = {"deeptoppushclassifier__method": ["deeptoppush", "patmat_np"]}
    search = GridSearchCV(pipeline, grid, scoring=tpr_at_fpr_scorer(), cv=2, error_score="raise")
    search.fit(x, np.where(y, "yes", "no"))
    assert min(search.cv_results_["mean_test_score"]) > 0.4
    assert set(search.predict(x)) == {"yes", "no"}


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_the_scorer_takes_any_classifier(model):
    x, y = make_classification(300, random_state=0)
    expected = metrics.tpr_at_fpr(y, model.fit(x, y).predict_proba(x)[:, 1], 0.05)
    assert tpr_at_fpr_scorer(0.05)(model, x, y) == expected


@pytest.mark.parametrize("setting", [{"fpr": 5}, {"delta": 0}, {"method": "svm"}, {"epochs": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        DeepTopPushClassifier(**setting).fit(*gaussians(50, 0))


def test_scoring_without_torch_is_the_same_network():
    network, inputs = Network(LAYERS, (4,), 1), gaussians(100, 0)[0].astype(np.float32)
    for parameter in network.parameters():
        parameter.data += 0.05  # the biases start at zero
    weights = {name: tensor.numpy() for name, tensor in network.layers.state_dict().items()}
    expected = network(torch.from_numpy(inputs)).detach()
    np.testing.assert_allclose(dense_scores(weights, inputs), expected, rtol=1e-4, atol=1e-5)
