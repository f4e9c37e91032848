import numpy as np
import pytest
from scipy import stats

from dtp.detector import neyman_pearson
from dtp.detector.fitting.groups import Groups
from dtp.detector.neyman_pearson import exact_interval, negatives_needed


def choose_threshold(scores, fpr, delta, ids=None):
    ids = np.arange(len(scores)) if ids is None else ids
    groups = Groups(ids, ids, np.zeros(len(ids), bool))
    return neyman_pearson.choose_threshold(np.asarray(scores, float), fpr, delta, groups)


def test_one_percent_needs_299_negatives():
    assert negatives_needed(0.01, 0.05) == 299
    enough, short = (choose_threshold(np.arange(n), 0.01, 0.05) for n in (299, 298))
    assert (int(enough.value), enough.promised_fpr, enough.shortfall()) == (298, 0.01, "")
    assert int(short.value) == 297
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
    above = count - 1 - int(choose_threshold(np.arange(count), 0.01, 0.05).value)
    assert stats.binom.cdf(above, count, 0.01) <= 0.05 < stats.binom.cdf(above + 1, count, 0.01)


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (10, 10), (17, 4000)])
def test_each_end_of_an_interval_leaves_two_and_a_half_percent(hits, count):
    low, high = exact_interval(hits, count)
    assert stats.binom.sf(hits - 1, count, low) == pytest.approx(0.025 if hits else 1, rel=1e-4)
    assert stats.binom.cdf(hits, count, high) == pytest.approx(
        0.025 if hits < count else 1, rel=1e-4
    )


def test_copies_count_once_and_never_lower_the_threshold():
    ids = np.append(np.arange(1000), [999] * 50)
    threshold = choose_threshold(ids, 0.01, 0.05, ids)
    assert (threshold.negatives, int(threshold.value)) == (1050**2 // (999 + 51**2), 999)


@pytest.mark.parametrize("tie", [0.3, 0.7, 1e-30, 0.999, -4.21253, 123456.78, 0.0])
def test_a_tie_stays_below_in_either_precision_and_after_a_last_bit(tie):
    single = np.float32(tie)
    spellings = [single, float(single), float(str(single))]
    for seen in spellings:
        value = choose_threshold([seen] * 100 + [seen - abs(tie or 1) / 2] * 300, 0.01, 0.05).value
        assert all(score < value for score in [*spellings, np.nextafter(single, np.inf)])
        assert value < tie + 1e-6 * abs(tie or 1)


def test_the_margin_leaves_room_for_probabilities_near_one():
    assert 1 - 1e-9 < choose_threshold([1 - 1e-9] * 300, 0.01, 0.05).value < 1 - 1e-10


@pytest.mark.parametrize(
    ("scores", "fpr", "delta"),
    [([1], 1, 0.05), ([1], 0.01, 0), ([], 0.01, 0.05), ([np.nan], 0.1, 0.1)],
)
def test_bad_input_is_refused(scores, fpr, delta):
    with pytest.raises(ValueError, match=r"between 0 and 1|NaN"):
        choose_threshold(scores, fpr, delta)
