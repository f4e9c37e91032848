"""The promise by simulation: the true rate exceeds it in no more than about `delta` of the fits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin

from dtp import FalseAlarmBudget, load
from dtp.detector.fitting.checks import groups_in
from dtp.detector.tables.labelled import Labelled, Roles
from dtp.detector.tables.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FITS, FPR, DELTA = 200, 0.05, 0.1
#: If the promise holds, more failures than this have a chance under 1 in 200.
MOST_FAILURES = stats.binom.isf(0.005, FITS, DELTA)


class Memorising(ClassifierMixin, BaseEstimator):
    """Scores by the first column, but knows a training row by it, as a large model would."""

    def fit(self, x, y):
        self.classes_, self.known_ = np.unique(y), x[~y, 0]
        return self

    def decision_function(self, x):
        return np.where(np.isin(x[:, 0], self.known_), -9.0, x[:, 0])


class FirstColumn(Memorising):
    def decision_function(self, x):
        return x[:, 0]


def rows_of(random, sizes):
    """Each row's case, and its label. The negatives' scores are standard normal in what follows."""
    cases = np.repeat(np.arange(len(sizes)), sizes)
    return cases, cases % 10 == 0, random.normal(size=(len(sizes), 3))[cases]


def copies(distinct, times, stamped=False):
    def draw(random):
        _, y, x = rows_of(random, [times] * distinct)
        return np.column_stack([x, np.arange(len(y)) * stamped]), y, None

    return draw


def groups(count, correlation, sizes=lambda random, count: [10] * count):
    def draw(random):
        cases, y, x = rows_of(random, sizes(random, count))
        noise = random.normal(size=x.shape)
        return np.sqrt(correlation) * x + np.sqrt(1 - correlation) * noise, y, cases

    return draw


def placeholder(random):
    _, y, x = rows_of(random, [1] * 400)
    return np.vstack([x, np.full((800, 3), -5)]), np.append(y, [False] * 800), None


CASES = {
    "independent rows": copies(600, 1),
    "copies": copies(300, 5),
    "copies with a counter": copies(300, 5, stamped=True),
    "few rows with many copies": copies(80, 50),
    "groups of half-alike rows": groups(300, 0.5),
    "groups of rows that are nearly alike": groups(300, 0.9),
    "few groups": groups(40, 0.9),
    "groups of any size": groups(600, 0.9, lambda random, count: random.geometric(0.2, count)),
    "a placeholder that the future lacks": placeholder,
}


def fitted(estimator, draw):
    for seed in range(FITS):
        model = FalseAlarmBudget(estimator, FPR, delta=DELTA, random_state=seed)
        yield model.fit(*draw(np.random.default_rng(seed)))


@pytest.mark.parametrize("case", CASES)
def test_the_promise_holds_and_is_not_timid(case):
    models = list(fitted(Memorising(), CASES[case]))
    used = np.array([stats.norm.sf(model.threshold_) / model.promised_fpr_ for model in models])
    assert (used > 1).sum() <= MOST_FAILURES
    assert used.mean() > 0.1
    assert all((model.promised_fpr_ > FPR) == case.startswith("few") for model in models)


def test_it_holds_over_rows_when_large_groups_score_higher():
    def draw(random):
        sizes = np.where(random.random(1000) < 0.1, 20, 1)
        cases, y, x = rows_of(random, sizes)
        return x + 2 * (sizes[cases, None] > 1), y, cases

    fits = [(model.threshold_, model.promised_fpr_) for model in fitted(FirstColumn(), draw)]
    thresholds, promised = np.transpose(fits)
    rates = (2 * stats.norm.sf(thresholds - 2) + 0.9 * stats.norm.sf(thresholds)) / 2.9
    assert (rates > promised).sum() <= MOST_FAILURES


def test_it_holds_for_ties_that_a_last_bit_lifts():
    def draw(random):
        return random.binomial(8, 0.3, (600, 1)) / 7, np.arange(600) < 60, None

    values = np.nextafter(np.arange(9) / 7, np.inf)
    chances = stats.binom.pmf(np.arange(9), 8, 0.3)
    rates = [chances[values > model.threshold_].sum() for model in fitted(FirstColumn(), draw)]
    assert (np.array(rates) > FPR).sum() <= MOST_FAILURES


def customers(count=200, name="customer_id", spelt=str):
    random = np.random.default_rng(0)
    cases, y, x = rows_of(random, [10] * count)
    frame = pd.DataFrame(x + random.normal(0, 0.1, x.shape) + y[:, None], columns=[*"abc"])
    return frame.assign(y=y, **{name: list(map(spelt, cases))})


@pytest.mark.parametrize(
    ("name", "spelt", "options", "negatives"),
    [
        ("customer_id", int, "", 180),
        ("Patient", int, "", 180),
        ("payer", "C{:04}".format, "", 180),
        ("customer_id", int, "--no-group", 1800),
        ("customer_id", int, "--group a", 1800),
        ("age", int, "", 1800),
        ("age", int, "--group age", 180),
        ("shop_id", lambda case: case % 20, "", 1800),
        ("customer_id", lambda case: case if case % 20 == 1 else "", "", 1200),  # gaps are no group
    ],
)
def test_an_identifier_groups_the_rows(dtp, name, spelt, options, negatives):
    customers(name=name, spelt=spelt).to_csv("a.csv", index=False)
    result = dtp(f"threshold a.csv --label y --score b --json {options}")
    assert result.json["negatives"] == negatives
    assert ("pass --no-group" in result.err) == (negatives < 1800 and not options)


@pytest.mark.parametrize(
    ("file", "options"),
    [("a.csv", ""), ("a.csv", "--drop customer_id"), ("a.jsonl", ""), ("a.csv", "--time c")],
)
def test_fit_counts_a_customer_once_and_does_not_learn_the_identifier(dtp, file, options):
    frame = customers(60)
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True)
    fit = f"fit {file} --label y --out m.dtp --epochs 1 --method cross_entropy --json {options}"
    report = dtp(fit).json
    assert report["negatives"] <= 30 < 250 < report["rows"]["held_out"]["negatives"]
    assert report["promised_fpr"] > 0.05
    inputs = load("m.dtp").scorer.to_json()
    assert "customer_id" not in str(inputs.get("columns") or inputs["schema"])


@pytest.mark.parametrize("others", [["b", "c"], ["b"]])
def test_threshold_sees_copies_behind_an_identifier_of_the_row(dtp, others):
    frame = pd.concat([customers()[::10]] * 20)[["y", "a", *others]].assign(id=range(4000))
    frame.to_csv("a.csv", index=False)
    assert dtp("threshold a.csv --label y --score a --json").json["negatives"] == 180


def test_fit_sees_copies_behind_a_stamp_and_leaves_a_counter_out(dtp):
    frame = pd.concat([customers()[::10]] * 5).drop(columns="customer_id")
    stamps = pd.date_range("2024-01-01", periods=1000, freq="s")
    frame.assign(exported=stamps, n=range(1000)).to_csv("a.csv", index=False)
    result = dtp("fit a.csv --label y --out m.dtp --epochs 1 --method cross_entropy")
    assert all(words in result.err for words in ("leaving 200", "left out 'n'"))


def test_a_repeated_text_is_a_copy_beside_an_identifier_and_a_stamp(dtp):
    cases, stamps = np.arange(1000) % 200, pd.date_range("2024-01-01", periods=1000, freq="s")
    frame = pd.DataFrame({"sent": stamps, "y": cases < 40, "text": [f"mail {i}" for i in cases]})
    frame.to_csv("a.csv")
    assert len(set(groups_in(Labelled(Source(Path("a.csv")), Roles("y"))).ids)) == 200


def test_a_printed_threshold_flags_the_same_rows_in_either_precision(dtp):
    frame = pd.DataFrame({"y": [0] * 400 + [1] * 100, "p": [0.1] * 300 + [0.3] * 150 + [0.6] * 50})
    frame.astype({"p": np.float32}).to_parquet("a.parquet")
    result = dtp("threshold a.parquet --label y --score p")
    printed = float(result.out.split("above ")[1].split(". ")[0])
    for scores in (frame.p, frame.p.astype(np.float32), frame.p.astype(np.float32).astype(float)):
        assert (scores > printed).sum() == 50
    ties = "100 of the negatives and 50 of the positives tie"
    assert ties in result.out
    assert ties in dtp("evaluate a.parquet --label y --score p").err
