"""What the README and docs/results.md say is what the published records and tables say."""

from itertools import product
from statistics import fmean

import pytest
from outputs.committed import published

from docs.update import PARTS, ROOT, read, updated
from figures import paper
from figures.render.wording import percent, quantity
from figures.stats.intervals import average, holm, mean_of
from figures.stats.probes import STARTS, probed

TABULAR = ["magic", "bank", "cover"]


def says(text, page="docs/results.md"):
    return text in " ".join((ROOT / page).read_text("utf-8").split())


def leads(preset, *rivals, dataset="fashion_mnist"):
    """DeepTopPush's: at the top for each rival, and then at 1%."""
    claims = read(preset, "claims").query("topic == 'Accuracy' and dataset == @dataset")
    starts = tuple(f"DeepTopPush beats {rival} at" for rival in rivals)
    return list(claims[claims.claim.str.startswith(starts)].itertuples())


def means(preset, dataset="fashion_mnist"):
    return read(preset, "tpr_at_fpr").query("dataset == @dataset").set_index("method")


def board(dataset):
    rows = read("field", "leaderboard").query("dataset == @dataset").set_index("method")
    return rows.assign(clear=rows.lead_p_value < 0.05).sort_values("pauc_0.01_mean")[::-1]


def paired(dataset, method, rival, metric="pauc_0.01"):
    runs = read("field", "runs").query("dataset == @dataset")
    scores = runs.pivot(index=["positive", "seed"], columns="method", values=metric)
    return mean_of(list(scores[method] - scores[rival]))


def clearly_above(dataset, rival):
    gaps = {m: paired(dataset, m, rival) for m in board(dataset).index.drop(rival)}
    tests = holm([gap.p_value(0) for gap in gaps.values()], len(gaps))
    found = zip(gaps.items(), tests, strict=True)
    return {m: gap.value for (m, gap), test in found if gap.value > 0 and test.p_value < 0.05}


@pytest.mark.parametrize("page", PARTS)
def test_the_generated_parts_are_up_to_date(page):
    assert (ROOT / page).read_text("utf-8") == updated(page), "run `python -m docs.update`"


def test_the_words_on_baseline_and_the_delayed_samples_gain():
    assert says("which is cross-entropy, is reproduced")
    assert [lead.verdict for lead in leads("paper", "BaseLine")] == ["reproduced"] * 2
    top, low = leads("paper", "Pat&Mat-NP")
    assert says("we see no gain, but the paper's gain lies just inside our interval")
    assert top.ours < 0 < top.paper < top.high and low.high < 0
    assert says(f"p-value is {low.corrected_p_value:.4f}")
    curves = read("paper", "learning_fashion_mnist")
    tops = curves.query("quantity == 'tpr_at_top'").set_index(["epoch", "method"])["mean"]
    assert says(
        f"catches {tops[60, 'deeptoppush']:.1%}, and Pat&Mat-NP {tops[60, 'patmat_np']:.1%}"
    )
    assert says("closed by epoch 120") and tops[120, "deeptoppush"] <= tops[120, "patmat_np"]


def test_the_words_on_the_earlier_methods_and_on_other_test_sets():
    assert says("Our TFCO and our AP-Perf both catch more than the paper's")
    table = means("paper").loc[["tfco", "ap_perf"]]
    for key in "tpr_at_top_mean", "tpr_at_0.01_mean":
        assert (table[key] > table[f"paper_{key}"]).all()
    assert says("only the leads over BaseLine, AP-Perf and the TFCO with the authors' settings")
    assert says("with the authors' settings keep intervals that leave out zero")
    found = leads("paper", "BaseLine", "Pat&Mat-NP", "TFCO", "AP-Perf")
    clear = [lead for lead in found if lead.other_test_sets_low * lead.other_test_sets_high > 0]
    assert [lead.claim.split()[2] for lead in clear] == ["BaseLine", "AP-Perf"] * 2


def test_the_words_on_the_authors_tfco():
    def fpr(method):
        runs = published("paper").of("run", "fashion_mnist", method)
        return f"{fmean(run.facts['summary']['train_fpr'] for run in runs):.1%}"

    claims = read("paper", "claims").query("topic.str.startswith('The authors')")
    assert says("both leads are reproduced") and list(claims.verdict) == ["reproduced"] * 2
    assert (claims.other_test_sets_low > 0).all()
    assert says(f"FPR of {fpr('tfco_authors')} on the") and says(f"ours ends at {fpr('tfco')}")
    assert says("It also catches less than the paper's TFCO")
    row = means("paper").loc["tfco_authors"]
    assert all(row[key] < row[f"paper_{key}"] for key in ("tpr_at_top_mean", "tpr_at_0.01_mean"))


def test_the_words_on_cifar100():
    assert says("only DeepTopPush and Pat&Mat-NP have their ten seeds")
    assert set(means("paper", "cifar100").query("seeds == 10").index) == {
        "deeptoppush",
        "patmat_np",
    }
    claims = read("paper", "claims").query("dataset == 'cifar100'")
    found = claims[claims.claim.str.startswith("DeepTopPush beats Pat&Mat-NP at")]
    assert says("at all four rates, but at each by less than in the paper")
    assert [0 < lead.ours < lead.paper for lead in found.itertuples()] == [True] * 4
    at = {lead.claim.split()[-1]: lead for lead in found.itertuples()}
    assert says("At the top, at 0.091% and at 1%, our interval includes zero")
    assert [rate for rate, lead in at.items() if lead.low < 0] == ["top", "1%", "0.091%"]
    lead, lowest = at["0.3%"], at["0.091%"]
    assert says(f"At 0.3%, the p-value is {lead.p_value:.2f}, and {lead.corrected_p_value:.2f}")
    assert says("becomes `reproduced` if all six comparisons with the other methods below 1%")
    tests = [holm([lead.p_value, lowest.p_value] + [0] * n, int(lead.comparisons)) for n in (5, 6)]
    assert [test[0].p_value < 0.05 for test in tests] == [False, True]
    assert says("the paper's lead is three times the upper end of our interval")
    assert round(lowest.paper / lowest.high) == 3
    assert says("close to the authors' there, and our Pat&Mat-NP catches much more than theirs")
    points = read("paper", "roc_cifar100").query("false_positives == 9").set_index("method")
    gaps = (points.tpr_mean - points.paper_tpr) / points.tpr_std
    assert abs(gaps.deeptoppush) < 1 and gaps.patmat_np > 2


def test_the_words_on_quick():
    rivals = "BaseLine", "Pat&Mat-NP", "TFCO", "AP-Perf"
    cheap, full = leads("quick", *rivals), leads("paper", *rivals)
    assert says("on the same side of every other method at the top, but three verdicts differ")
    assert [lead.ours > 0 for lead in cheap[:4]] == [lead.ours > 0 for lead in full[:4]]
    verdicts = [lead.verdict for lead in leads("quick", *rivals[1:])]
    assert verdicts == ["inconclusive", "agrees", "agrees", "disagrees", "inconclusive", "agrees"]
    top, low = leads("quick", "BaseLine", dataset="cifar100")
    assert says(f"by {percent(top.ours)} points at the top and {percent(low.ours)} at 1%")
    others = leads("quick", *rivals[1:], dataset="cifar100")
    assert {lead.verdict for lead in others} == {"inconclusive"}
    assert says("it is third at the top") and says("a random forest is the best")
    assert means("quick", "3a4_sample").tpr_at_top_mean.rank(ascending=False).deeptoppush == 3
    assert means("quick", "sandbox_reports").tpr_at_top_mean.idxmax() == "random_forest"


def test_the_words_on_tuned():
    found = leads("tuned", "BaseLine", "TFCO", "AP-Perf", "Pat&Mat-NP")
    clear = [lead for lead in found if lead.verdict != "inconclusive"]
    assert says("DeepTopPush clearly beats BaseLine, TFCO and AP-Perf, also when we resample")
    assert clear == leads("tuned", "BaseLine", "TFCO", "AP-Perf")[:3]
    assert all(lead.verdict == "agrees" and lead.other_test_sets_low > 0 for lead in clear)
    top, low = (percent(lead.ours) for lead in leads("tuned", "BaseLine"))
    assert says(f"FashionMNIST is {top} points at the top, and {low} at 1%", "README.md")
    scores = means("tuned")["tpr_at_0.01_mean"]
    assert says(f"all five methods lie within {percent(scores.max() - scores.min())} points")
    top = leads("field", "BaseLine")[0]
    assert says(f"the lead over BaseLine is {percent(top.ours)} points, and {top.verdict}")


def test_the_words_on_the_search():
    searches = {e.method: e.facts for e in published("tuned").of("search")}
    assert says("BaseLine's best rate is ten times DeepTopPush's")
    assert [searches[m]["winner"]["lr"] for m in ("baseline", "deeptoppush")] == [0.03, 0.003]
    adam = [t for t in searches["deeptoppush"]["trials"] if t["settings"]["optimizer"] == "adam"]
    assert says("DeepTopPush collapsed at the rates 3e-3 and 1e-3")
    high = {t["settings"]["lr"]: t["status"] for t in adam if t["settings"]["lr"] >= 1e-3}
    assert high == {3e-3: "collapsed", 1e-3: "collapsed"}


def test_the_words_on_improved():
    assert says("Pat&Mat-NP does so on both measures, and DeepTopPush only at 1%")
    beats = means("improved")[["tpr_at_top_beats_paper", "tpr_at_0.01_beats_paper"]]
    assert beats.to_numpy().tolist() == [[0, 0], [0, 1], [1, 1]]


def test_the_words_on_the_probes():
    def figure_5(kind, method, fact):
        return probed(published("paper").of(kind, "cifar100", method), fact)

    for kind in STARTS:
        angles, hits = (figure_5(kind, "deeptoppush", fact) for fact in ("angle", "is_true"))
        assert says(f"{(angles >= 90).sum()} of the {len(angles)} probes from {STARTS[kind]}")
        assert says("within 15°") and angles[hits == 1].max() < 15 < angles[hits == 0].min()
    assert says(f"only {len(figure_5('trained_tracking', 'patmat_np', 'angle'))} of Pat&Mat-NP's")
    true = figure_5("trained_tracking", "deeptoppush", "true_threshold")
    assert says(f"true threshold starts near {true[0]:.0f},")
    compared = read("paper", "claims").query("claim.str.contains('With the delayed sample')")
    assert says("are all `inconclusive`") and list(compared.verdict) == ["inconclusive"] * 4
    points = read("paper", "threshold_by_rate").query("method == 'deeptoppush'")
    fprs = points.fpr[points.lr == paper.LEARNING_RATE]
    assert says(f"range from {fprs.min():.1%} to {fprs.max():.1%}")
    hits = probed(published("paper").of("rate_tracking", method="deeptoppush"), "is_true")
    assert says(f"at none of the {len(hits)} probes") and not hits.any()


def test_the_advice():
    assert says("which is first on Bank and Cover") and says("which is first on MAGIC")
    assert [board(name).index[0] for name in TABULAR] == ["baseline", *["gradient_boosting"] * 2]
    assert says("No loss that aims at the top clearly beats either cross-entropy on any table")
    for name, rival in product(TABULAR, ["baseline", "weighted_baseline"]):
        assert {*clearly_above(name, rival)} <= {"baseline", "gradient_boosting"}
    assert says("no method clearly beats it on CIFAR-100")
    assert not clearly_above("cifar100", "weighted_baseline")
    ((method, lead),) = clearly_above("edos", "weighted_baseline").items()
    assert method == "patmat_np" and says(f"only Pat&Mat-NP does, by {percent(lead)} points")
    assert says("except Pat&Mat-NP on one dataset of five", "README.md")
    assert says("at the very top of EDOS, the weighted cross-entropy comes last")
    assert board("edos").tpr_at_top_mean.idxmin() == "weighted_baseline"
    assert says("TFCO and DeepTopPush come first on FashionMNIST")
    assert list(board("fashion_mnist").index[:2]) == ["tfco", "deeptoppush"]
    tasks = read("field", "leaderboard").groupby("dataset").tasks.max().sum()
    assert says(f"on {tasks} tasks", "README.md")


def test_the_words_on_where_deeptoppush_fails():
    assert says("among the last two on MAGIC and Bank") and says("no method catches a third")
    for name in "magic", "bank":
        assert "deeptoppush" in board(name).index[-2:] and board(name).clear["deeptoppush"]
        assert board(name)["tpr_at_0.01_mean"].max() < 1 / 3


def test_the_words_on_the_delayed_sample_over_all_tasks():
    def span(gap):
        return " to ".join(map(percent, gap.interval()))

    top = paired("cifar100", "deeptoppush", "patmat_np", "tpr_at_top")
    low = paired("cifar100", "patmat_np", "deeptoppush", "tpr_at_0.01")
    assert says(f"{percent(top.value)} points more than Pat&Mat-NP at the top")
    assert says(f"interval: {span(top)}), and {percent(low.value)} fewer at 1% ({span(low)})")
    assert says(f"gains {percent(top.value)} points at the top", "README.md")
    assert says("AUCs do not clearly differ. EDOS shows the same trade")
    assert paired("cifar100", "deeptoppush", "patmat_np").p_value(0) > 0.05
    assert paired("edos", "deeptoppush", "patmat_np", "tpr_at_top").interval()[0] > 0
    assert paired("edos", "deeptoppush", "patmat_np", "tpr_at_0.01").interval()[1] < 0
    datasets = read("field", "leaderboard").dataset.unique()
    overall = average([paired(name, "deeptoppush", "patmat_np") for name in datasets])
    lead, *ends = (quantity(value, "points") for value in (overall.value, *overall.interval()))
    assert says(f"AUC is {lead} points ({' to '.join(ends)})") and ends[0].startswith("−")


def test_the_limits_of_the_comparison():
    edges = [bool(search.facts["on_edge"]) for search in published("field").of("search")]
    assert says(f"In {sum(edges)} of the {len(edges)} searches")
    assert says("No run failed") and not read("field", "leaderboard").failed.any()
    trials = {e.dataset: len(e.facts["trials"]) for e in published("field").of("search")}
    assert says("FashionMNIST's records come from [the short search]")
    assert {name for name, count in trials.items() if count < 24} == {"fashion_mnist"}
