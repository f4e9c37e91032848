"""The rule for verdicts: on the published records, and on methods that are truly equal."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from outputs.committed import published
from outputs.invented import rows

from figures import paper
from figures.claims import accuracy, judged_claims
from figures.claims.verdicts import judge
from figures.render.wording import quantity, span
from figures.stats.intervals import holm, mean_of


def on_fashion_mnist(claims):
    return {c.about: c for c in claims if (c.topic, c.dataset) == ("Accuracy", "fashion_mnist")}


@pytest.fixture(scope="module")
def quick():
    return on_fashion_mnist(judged_claims(published("quick")))


@pytest.mark.parametrize(
    ("other", "level", "expected"),
    [
        ("baseline", "top", "+20.8 (+17.6 to +23.9)"),
        ("baseline", 0.01, "+13.2 (+11.8 to +14.6)"),
        ("patmat_np", "top", "−1.1 (−5.2 to +3.1)"),
        ("patmat_np", 0.01, "−1.5 (−2.6 to −0.4)"),
        ("tfco", "top", "+5.1 (+1.6 to +8.7)"),
        ("tfco", 0.01, "0.0 (−0.7 to +0.7)"),
        ("ap_perf", "top", "+15.6 (+11.9 to +19.3)"),
        ("ap_perf", 0.01, "+3.5 (+2.0 to +5.0)"),
    ],
)
def test_the_published_leads(quick, other, level, expected):
    found = quick["deeptoppush", other, level]
    assert f"{quantity(found.ours, 'points')} ({span(found.interval, 'points')})" == expected


def test_the_published_verdicts(quick):
    tally = Counter(claim.verdict for claim in quick.values())
    assert tally == {"agrees": 11, "disagrees": 1, "inconclusive": 2}
    behind = quick["deeptoppush", "patmat_np", 0.01]
    assert behind.estimate.p_value(0) == pytest.approx(0.0126, abs=5e-5)
    assert behind.corrected.p_value == pytest.approx(0.038, abs=5e-4)
    for claim in quick.values():
        low, high = claim.estimate.interval(claim.corrected.level)
        assert (low < 0 < high) == (claim.verdict == "inconclusive")


def test_the_published_ensemble(lab):
    row = rows(lab.make("tpr_at_fpr", entries=published("quick").of("run", "fashion_mnist")))[1]
    keys = "method", "ensemble_tpr_at_top", "ensemble_tpr_at_0.01"
    assert [row[key] for key in keys] == ["deeptoppush", "0.313", "0.799"]


def test_the_papers_own_lead_over_patmat_at_the_top_is_not_significant(quick):
    theirs = quick["deeptoppush", "patmat_np", "top"].their_estimate
    assert theirs.p_value(0) == pytest.approx(0.064, abs=5e-4)


def test_holm_stops_at_the_first_test_that_it_cannot_reject():
    found = holm([0.02, 0.001, 0.021], 4)
    assert [test.p_value for test in found] == pytest.approx([0.06, 0.004, 0.06])
    assert [1 - test.level for test in found] == pytest.approx([0.05 / 3, 0.05 / 4, 0.05 / 3])


@pytest.mark.parametrize("seeds", [3, 10])
def test_equal_methods_get_a_false_verdict_in_at_most_one_family_of_twenty(seeds):
    results = replace(published("paper"), entries=[])
    family = on_fashion_mnist(accuracy.claims(results)).values()
    rng, families, wrong, uncorrected = np.random.default_rng(seeds), 800, 0, 0
    for _ in range(families):
        # Skewed like the top, in whole positives, and with a part that a seed's methods share.
        shared = rng.normal(0, 20, seeds)
        tprs = {
            (method, level): (shared + rng.gamma(8, 15, seeds)).round() / 1000
            for level in ("top", 0.01)
            for method in paper.TPR["fashion_mnist", level]
        }
        claims = []
        for claim in family:
            one, other, level = claim.about
            lead = mean_of((tprs[one, level] - tprs[other, level]).tolist(), 0.001)
            claims.append(replace(claim, ours=lead.value, estimate=lead, seeds=seeds))
        wrong += any(claim.verdict != "inconclusive" for claim in judge(results, claims))
        uncorrected += any(claim.estimate.p_value(0) < 0.05 for claim in claims)
    assert 0.01 < wrong / families < 0.065
    assert uncorrected / families > 0.3
