import numpy as np
import pytest
from scipy import stats

from dtp.metrics import roc_curve
from figures.stats import bootstrap, intervals
from figures.stats.timings import time_ratio


@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "distinct"])
def test_resampled_rows_match_a_plain_bootstrap(decimals):
    rng = np.random.default_rng(0)
    positive = rng.permutation(np.arange(360) < 60)
    shared = rng.normal(size=360) + 2.5 * positive
    runs = [(shared + 0.5 * rng.normal(size=360)).round(decimals) for _ in range(2)]
    classes = np.flatnonzero(positive), np.flatnonzero(~positive)
    plain = []
    for _ in range(1500):
        drawn = np.concatenate([rng.choice(rows, len(rows)) for rows in classes])
        plain.append([roc_curve(positive[drawn], run[drawn])[1][[1, 9]] for run in runs])
    plain = np.moveaxis(plain, 0, -1)
    fast = bootstrap.resample_rows(positive, runs, [1, 9], 20_000, rng)

    for level in 0, 1:
        for view in (lambda tprs: tprs[0], lambda tprs: tprs[0] - tprs[1]):  # the second is paired
            one, other = (view(tprs[:, level].astype(float)).round(4) for tprs in (fast, plain))
            assert stats.ks_2samp(one, other).statistic < 0.05


def test_a_run_differs_from_itself_by_nothing_in_every_resample():
    rng = np.random.default_rng(0)
    positive = np.arange(5000) < 500
    scores = rng.normal(size=5000) + 2 * positive
    one, other = bootstrap.resample_rows(positive, [scores, 3 * scores], [1, 45], 9000, rng)
    assert one.std(axis=1).min() > 0.01
    assert np.array_equal(one, other)


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_resampled_seeds_cover_the_true_mean_however_few_they_are(seeds):
    rng, covered = np.random.default_rng(seeds), 0
    for _ in range(600):
        values = rng.normal(size=seeds)
        means = values.mean() + bootstrap.resample_seeds(values, 1000, rng)
        low, high = np.quantile(means, [0.025, 0.975])
        covered += low < 0 < high
    assert 0.91 < covered / 600 < 0.98


def test_intervals_against_scipy():
    values = [0.2, 0.35, 0.3, 0.27]
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert intervals.mean_of(values).interval(0.95) == pytest.approx(tuple(expected))
    others = [0.1, 0.12, 0.3, 0.05, 0.21, 0.2]
    welch = intervals.difference(intervals.mean_of(values), intervals.mean_of(others))
    assert welch.p_value(0) == pytest.approx(
        stats.ttest_ind(values, others, equal_var=False).pvalue
    )


@pytest.mark.parametrize("rounds", [7, 50])
def test_the_interval_of_a_time_ratio_holds_at_its_level(rounds):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        slow, base = ((cost * rng.lognormal(0, 0.1, rounds)).tolist() for cost in (3, 1))
        low, high = time_ratio([slow], [base]).interval(0.9)
        covered += low < 3 < high
    assert 170 < covered < 198


def test_a_slow_spell_that_hits_both_methods_cancels_in_paired_rounds():
    rng = np.random.default_rng(0)
    spells = rng.lognormal(0, 0.4, 200)
    slow, base = ((cost * spells * rng.lognormal(0, 0.02, 200)).tolist() for cost in (1.1, 1))
    low, high = time_ratio([slow], [base]).interval()
    assert 0.95 * 1.1 < low < 1.1 < high < 1.05 * 1.1
    low, high = time_ratio([slow], [base[::-1]]).interval()
    assert high / low > 1.1
