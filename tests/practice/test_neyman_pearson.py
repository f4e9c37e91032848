import numpy as np
import pytest
from scipy import stats

from dtp.detector.neyman_pearson import choose_threshold, exact_interval, negatives_needed


def test_one_percent_needs_299_negatives():
    assert negatives_needed(0.01, 0.05) == 299
    enough, short = (choose_threshold(np.arange(n), 0.01, 0.05) for n in (299, 298))
    assert (enough.value, enough.promised_fpr, enough.shortfall()) == (298, 0.01, "")
    assert short.value == 297
    assert short.promised_fpr > 0.01
    assert "299" in short.shortfall()


@pytest.mark.parametrize(
    ("count", "fpr", "delta"),
    [(50, 0.01, 0.05), (299, 0.01, 0.05), (2000, 0.01, 0.05), (500, 0.1, 0.2)],
)
def test_the_promise_holds_in_simulation_and_is_not_timid(count, fpr, delta):
    random, trials = np.random.default_rng(1), 3000
    thresholds = [choose_threshold(random.random(count), fpr, delta) for _ in range(trials)]
    broken = np.mean([1 - t.value > t.promised_fpr for t in thresholds])  # the scores are uniform
    assert 0.6 * delta < broken < delta + 3 * np.sqrt(delta * (1 - delta) / trials)


@pytest.mark.parametrize("count", [299, 472, 473, 1000, 50_000])
def test_the_threshold_is_the_lowest_that_keeps_the_promise(count):
    above = count - 1 - choose_threshold(np.arange(count), 0.01, 0.05).value
    assert stats.binom.cdf(above, count, 0.01) <= 0.05 < stats.binom.cdf(above + 1, count, 0.01)


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (10, 10), (17, 4000)])
def test_each_end_of_an_interval_leaves_two_and_a_half_percent(hits, count):
    low, high = exact_interval(hits, count)
    assert stats.binom.sf(hits - 1, count, low) == pytest.approx(0.025 if hits else 1, rel=1e-4)
    assert stats.binom.cdf(hits, count, high) == pytest.approx(
        0.025 if hits < count else 1, rel=1e-4
    )


def test_copies_count_once_and_never_lower_the_threshold():
    scores = np.append(np.arange(1000), [999] * 50)
    threshold = choose_threshold(scores, 0.01, 0.05, once=np.arange(1050) < 1000)
    assert (threshold.negatives, threshold.value) == (1000, 999)


@pytest.mark.parametrize(
    ("scores", "fpr", "delta"),
    [([1], 1, 0.05), ([1], 0.01, 0), ([], 0.01, 0.05), ([np.nan], 0.1, 0.1)],
)
def test_bad_input_is_refused(scores, fpr, delta):
    with pytest.raises(ValueError, match=r"between 0 and 1|NaN"):
        choose_threshold(scores, fpr, delta)
