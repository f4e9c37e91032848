"""The numbers of the README and the results' pages are the published records'."""

import re

import numpy as np
import pandas as pd
import pytest
from outputs.committed import ROOT, published
from outputs.pages import expect_part, markdown, words

from figures import paper
from figures.claims.findings import findings
from figures.render.wording import in_words, percent, quantity, rate, settings
from figures.stats import scores
from figures.stats.intervals import mean_of
from figures.stats.probes import STARTS, probed
from figures.tables import timing

METHODS = list(paper.TPR["fashion_mnist", "top"])
RIVALS = [method for method in METHODS if method != "deeptoppush"]
LEVELS = scores.PAPER_LEVELS


def seeds(preset, method):
    return scores.Seeds(method, published(preset).of("run", "fashion_mnist", method))


def spread(values):
    return percent(*scores.mean_and_std(values))


def leads(preset, *rivals):
    """DeepTopPush's, on FashionMNIST: at the top for each rival, and then at 1%."""
    pairs = [("deeptoppush", rival) for rival in rivals]
    found = [f for f in findings(published(preset)) if f.claim.dataset == "fashion_mnist"]
    return [finding for finding in found if finding.claim.about[:2] in pairs]


def table(header, cells, methods=METHODS):
    label = published("paper").method_label
    return markdown(header, [[label(method), *cells(method)] for method in methods])


def answer():
    clauses = []
    for rival in RIVALS:
        top, low = leads("paper", rival)
        name = published("paper").method_label(rival).replace("BaseLine", "cross-entropy")
        verdict = top.verdict + f"; at 1%, {low.verdict}" * (low.verdict != top.verdict)
        clauses.append(f"{quantity(top.claim.ours, 'points')} points over {name} ({verdict})")
    return f"DeepTopPush's lead at the top is {in_words(clauses)}."


def main_table():
    def cells(method):
        for level in LEVELS:
            theirs = paper.TPR["fashion_mnist", level][method]
            yield spread(seeds("paper", method).tprs(level))
            yield percent(theirs.mean, theirs.std)

    return table(["Method", "At the top: ours", "The paper's", "At 1%: ours", "The paper's"], cells)


def quick():
    def cells(method):
        return [spread(seeds("quick", method).tprs(level)) for level in LEVELS]

    return table(["Method", "At the top", "At 1%"], cells)


def lead_table():
    rows = []
    for rival in RIVALS:
        for name, found in zip(("At the top", "At 1%"), leads("paper", rival), strict=True):
            values = (found.theirs, found.claim.ours, *found.interval)
            theirs, ours, low, high = (quantity(value, "points") for value in values)
            about = [published("paper").method_label(rival), name]
            size = found.size or "–"
            rows.append([*about, theirs, ours, f"{low} to {high}", found.verdict, size])
    header = ["Over", "Measure", "The paper's", "Ours", "95% interval", "Verdict", "Size"]
    return markdown(header, rows)


def tuned():
    def cells(method):
        (search,), runs = published("tuned").of("search", method=method), seeds("tuned", method)
        assert len(search.facts["trials"]) == 10 and search.facts["on_edge"] == []
        tprs = [spread(runs.tprs(level)) for level in (*LEVELS, 0.001)]
        areas = spread([*map(scores.partial_auc, runs.healthy)])
        return [settings(search.facts["winner"]), *tprs, areas]

    return table(["Method", "Chosen", "At the top", "At 1%", "At 0.1%", "Partial AUC"], cells)


def improved():
    def cells(method):
        for level in LEVELS:
            mean = mean_of(seeds("improved", method).tprs(level))
            yield f"{percent(mean.value)} ({' to '.join(map(percent, mean.interval(0.95)))})"

    return table(["Method", "At the top", "At 1%"], cells, METHODS[:3])


def figure_5(kind, method, fact):
    return probed(published("paper").of(kind, "cifar100", method), fact)


def probes():
    def row(kind, method):
        hits, ranks, angles = (figure_5(kind, method, key) for key in ("is_true", "rank", "angle"))
        yield from (STARTS[kind].capitalize(), published("paper").method_label(method))
        yield from ("Yes" if method == "deeptoppush" else "No", f"{hits.sum():.0f} of {len(hits)}")
        yield from (f"{np.median(ranks):,.0f}", f"{angles.mean():.0f}°")

    header = ["Start", "Method", "Delayed sample", "Probes with the true threshold"]
    rows = [row(kind, method) for kind in STARTS for method in METHODS[1:3]]
    return markdown([*header, "Median rank", "Mean angle"], rows)


def threshold_fprs(method, lr):
    """The FPR of the median probe, for each network that has probes at this rate."""
    for entry in published("paper").of("rate_tracking", method=method):
        if ranks := [probe["rank"] for probe in entry.facts["probes"] if probe["lr"] == lr]:
            yield np.median(ranks) / entry.facts["negatives"]


def by_rate():
    rates = [1e-6, 1e-5, 1e-4, 1e-3, 1e-2]

    def cells(method):
        yield "Yes" if method == "deeptoppush" else "No"
        yield from (rate(np.median([*threshold_fprs(method, lr)])) for lr in rates)

    names = [f"{lr:.0e}".replace("-0", "-") for lr in rates]
    return table(["Method", "Delayed sample", *names], cells, METHODS[1:3])


@pytest.mark.parametrize(
    ("page", "name", "make"),
    [
        ("README.md", "answer", answer),
        ("README.md", "table", main_table),
        ("docs/results.md", "leads", lead_table),
        ("docs/results.md", "quick", quick),
        ("docs/results.md", "tuned", tuned),
        ("docs/results.md", "probes", probes),
        ("docs/results.md", "rates", by_rate),
        ("docs/improved.md", "improved", improved),
    ],
)
def test_the_generated_parts_are_the_records(page, name, make):
    expect_part(page, name, make())


def test_the_readmes_answers_are_the_records():
    assert {len(seeds("paper", method).healthy) for method in METHODS} == {paper.SEEDS}
    assert [f.verdict for f in leads("paper", "baseline", "ap_perf")] == ["reproduced"] * 4
    own = leads("tuned", "baseline")[0]
    assert f"at the top is only {percent(own.claim.ours)} points" in words("README.md")
    more = leads("field", "baseline")[0]
    assert f"it is {percent(more.claim.ours)} points, and still {more.verdict}" in words(
        "README.md"
    )
    assert f"takes {step_ratio('fashion_mnist', 'deeptoppush'):.2f} times" in words("README.md")


def test_the_words_on_the_delayed_samples_gain_are_the_records():
    top, low = leads("paper", "patmat_np")
    assert top.claim.ours < 0 < top.theirs < top.interval[1] and low.interval[1] < 0
    assert top.verdict == low.verdict == "inconclusive"
    assert f"p-value is {low.corrected.p_value:.4f}" in words("docs/results.md")
    curves = pd.read_csv(ROOT / "published/paper/figures/learning_fashion_mnist.csv")
    tops = curves.query("quantity == 'tpr_at_top'").set_index(["epoch", "method"])["mean"]
    early = f"catches {tops[60, 'deeptoppush']:.1%}, and Pat&Mat-NP {tops[60, 'patmat_np']:.1%}"
    assert early in words("docs/results.md")
    assert tops[120, "deeptoppush"] <= tops[120, "patmat_np"]


def test_the_words_on_tfco_are_the_records():
    top, low = leads("paper", "tfco")
    assert top.interval[0] < 0 < top.interval[1] and low.interval[1] < 0


def test_the_words_on_ap_perf_are_the_records():
    top, low = leads("paper", "ap_perf")
    for lead in (top, low):
        assert 0 < lead.interval[0] < lead.interval[1] < lead.theirs


@pytest.mark.parametrize("method", ["tfco", "ap_perf"])
def test_our_earlier_methods_catch_more_than_the_papers(method):
    for level in LEVELS:
        ours = mean_of(seeds("paper", method).tprs(level)).value
        assert ours > paper.TPR["fashion_mnist", level][method].mean


def test_the_words_on_other_test_sets_are_the_records():
    claims = pd.read_csv(ROOT / "published/paper/tables/claims.csv")
    rows = claims.query("dataset == 'fashion_mnist' and claim.str.startswith('DeepTopPush beats')")
    clear = rows.query("other_test_sets_low > 0 or other_test_sets_high < 0")
    assert [claim.split()[2] for claim in clear.claim] == ["BaseLine", "AP-Perf"] * 2


def test_the_words_on_quick_are_the_records():
    cheap, full = leads("quick", *RIVALS), leads("paper", *RIVALS)
    assert [f.claim.ours > 0 for f in cheap[:4]] == [f.claim.ours > 0 for f in full[:4]]
    verdicts = [finding.verdict for finding in leads("quick", "tfco", "ap_perf", "patmat_np")]
    assert verdicts == ["inconclusive", "agrees", "agrees", "disagrees", "inconclusive", "agrees"]


def test_the_words_on_figure_5_are_the_records():
    page = words("docs/results.md")
    for kind, nearest_miss in ("tracking", 45), ("trained_tracking", 25):
        angles, hits = (figure_5(kind, "deeptoppush", fact) for fact in ("angle", "is_true"))
        assert f"{(angles >= 90).sum()} of the {len(angles)} probes from {STARTS[kind]}" in page
        assert angles[hits == 1].max() < 15 and angles[hits == 0].min() > nearest_miss
    angles = figure_5("trained_tracking", "patmat_np", "angle")
    assert f"only {len(angles)} of Pat&Mat-NP's probes have an angle" in page
    true = figure_5("trained_tracking", "deeptoppush", "true_threshold")
    assert f"true threshold starts near {true[0]:.0f}," in page
    claims = pd.read_csv(ROOT / "published/paper/tables/claims.csv")
    compared = claims.query("claim.str.contains('With the delayed sample')")
    assert list(compared.verdict) == ["inconclusive"] * 4


def test_the_words_on_cifar100_are_the_records():
    claims = pd.read_csv(ROOT / "published/quick/tables/claims.csv")
    clear = claims.query(
        "topic == 'Accuracy' and dataset == 'cifar100' and verdict != 'inconclusive'"
    )
    assert dict(zip(clear.claim, clear.verdict, strict=True)) == {
        f"{name} beats BaseLine at {level}": "agrees"
        for name in ("DeepTopPush", "Pat&Mat-NP", "TFCO", "AP-Perf")
        for level in ("the top", "an FPR of 1%")
        if (name, level) != ("AP-Perf", "the top")
    }
    top, low = 100 * clear.ours[clear.claim.str.startswith("DeepTopPush")]
    assert f"by {top:.1f} points at the top and {low:.1f} at 1%" in words("docs/results.md")


def step_ratio(dataset, method, variant="paper"):
    slow, base = (
        np.median(timing.measurement(entry, variant)["seconds_per_step"])
        for name in (method, "baseline")
        for entry in published("quick").of("timing", dataset, name)
    )
    return slow / base


def test_the_further_results_are_the_records():
    page, datasets = words("docs/results.md"), ("fashion_mnist", "cifar100")
    ratios = [step_ratio(dataset, "ap_perf") for dataset in datasets]
    assert "{:.0f} times BaseLine's time on FashionMNIST and {:.0f} times".format(*ratios) in page
    ratios = [step_ratio(dataset, "deeptoppush") for dataset in datasets]
    assert "{:.2f} times BaseLine's time on FashionMNIST and {:.2f} times".format(*ratios) in page
    ours = max(step_ratio(dataset, "ap_perf", "ours") for dataset in datasets)
    assert ours < float(re.search(r"takes under ([\d.]+) times", page)[1])
    fprs = sorted(threshold_fprs("deeptoppush", paper.LEARNING_RATE))
    assert f"range from {fprs[0]:.1%} to {fprs[-1]:.1%}" in page
    trained = probed(published("paper").of("rate_tracking", method="deeptoppush"), "is_true")
    assert f"at none of the {len(trained)} probes" in page and not trained.any()
    assert {finding.size for finding in leads("tuned", "baseline")} == {"smaller"}
    assert {f.verdict for f in findings(published("tuned"))} == {"inconclusive", "not run"}
