import re
from html import unescape

import numpy as np
import pytest
from outputs.committed import published
from outputs.invented import QUICK, TIED, rows, text

from figures import OUTPUTS, Output
from figures.render import wording


def add(lab, *caught, **more):
    for seed, count in enumerate(caught, start=1):
        positives = np.repeat([2, 0], [count, 100 - count])
        lab.run("deeptoppush", positives, TIED, seed=seed, **{"settings": {"lr": 0.1}} | more)


@pytest.mark.parametrize(
    ("theirs", "mine", "more", "outcome"),
    [
        # 50 ± 4.604 * 1.581 * √(1/5 + 1)
        ((48, 49, 50, 51, 52), (57,), {}, "42.0 to 58.0 within"),
        ((48, 49, 50, 51, 52), (59,), {}, "42.0 to 58.0 outside"),
        ((48, 49, 50, 51, 52), (57,) * 5, {}, "45.4 to 54.6 outside"),
        ((50,) * 5, (51,), {}, "45.0 to 55.0 within"),
        ((50,), (50,), {}, "one published seed gives no tolerance"),
        ((49, 51), (50,), {"settings": {"lr": 0.5}}, "not comparable: lr 0.5 (published: 0.1)"),
        ((49, 51), (50,), {"data_hash": "ff"}, "not comparable: other data"),
        ((49, 51), (50,), {"status": "collapsed"}, "1 of yours failed"),
    ],
)
def test_a_users_run_is_set_beside_the_published_one(lab, theirs, mine, more, outcome):
    add(lab, *theirs, published=True)
    reference, lab.entries = lab.entries, []
    add(lab, *mine, **more)
    assert words(lab.make("report", reference=reference)).count(outcome) == 2


def test_published_runs_are_not_compared_with_themselves(lab):
    add(lab, 49, 51, published=True)
    assert "Your run" not in text(lab.make("report", reference=lab.entries), "html")


def words(stem):
    visible = re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", text(stem, "html"))
    return " ".join(unescape(visible).split())


def test_the_first_screen_answers_from_the_records(lab):
    lab.seeds("baseline", 3.5, differences=QUICK)
    lab.seeds("deeptoppush", 2, differences=QUICK)
    lab.timing("baseline", 0.01, 0.01)
    lab.timing("deeptoppush", 0.011, 0.01)
    top, low = (
        wording.quantity(float(rows(lab.make("claims"))[n]["ours"]), "points") for n in (0, 7)
    )
    page = words(lab.make("report", preset="quick", outputs=["leads", "claims"]))
    order = [
        "With other settings than its own, the paper does not hold: on FashionMNIST, "
        "DeepTopPush trails cross-entropy.",
        "It cannot judge whether the delayed sample helps",
        "On FashionMNIST we have 5 for BaseLine, 5 for DeepTopPush, 0 for Pat&Mat-NP,",
        "we could not get SVHN and 3A4",
        f"beats cross-entropy disagrees On FashionMNIST, its lead over BaseLine is {top} points at "
        f"the top and {low} at 1% (5 seeds; paper: +22.2 and +12.2).",
        "It beats the prior art not run",
        "The delayed sample helps not run",
        "It costs little time agrees On FashionMNIST, its step takes 1.10× the time",
        "its 46% at an FPR of 0.001% cannot be checked",
        "Our differences beside the paper's",
        "Claims that were not run Accuracy: FashionMNIST",
    ]
    places = [page.index(part) for part in order]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("tfco", "ap_perf", "verdict"),
    [
        (2, 2, "reproduced"),
        (2, 3.5, "partly shown"),
        (2, None, "partly shown"),
        (2, 6, "mixed"),
        (6, 3.5, "contradicted"),
    ],
)
def test_a_main_claim_holds_only_if_all_its_parts_do(lab, tfco, ap_perf, verdict):
    lab.seeds("deeptoppush", 3.5, 10)
    lab.seeds("tfco", tfco, 10)
    lab.seeds("ap_perf", ap_perf, 10 if ap_perf else 0)
    assert f"It beats the prior art {verdict} On" in words(lab.make("report"))


def test_the_headline_says_what_holds_and_joins_the_datasets_whatever_seeds_they_have(lab):
    assert "These runs cannot judge the paper's ranking" in words(lab.make("report"))
    for dataset in "fashion_mnist", "cifar100":
        lab.seeds("deeptoppush", 3.5, 10, dataset=dataset)
    lab.seeds("baseline", 2, 10)
    said = "The paper holds as far as tested: on FashionMNIST, DeepTopPush beats cross-entropy."
    assert said in words(lab.make("report"))
    lab.seeds("patmat_np", 3.5, 10)
    lab.seeds("tfco", 6, 10)
    lab.seeds("tfco_authors", 2, 5)
    lab.seeds("baseline", 3.5, 2, dataset="cifar100")
    page = words(lab.make("report"))
    assert (
        "The paper holds in part: on FashionMNIST, DeepTopPush beats cross-entropy and TFCO "
        "(authors' settings), trails TFCO (our settings), and has no clear lead over Pat&Mat-NP "
        "(which lacks its delayed sample); on CIFAR-100 (with only 2 seeds), DeepTopPush cannot be "
        "judged yet."
    ) in page
    assert "inconclusive On CIFAR-100, its lead over BaseLine is" in page
    lab.seeds("patmat_np", 2, 5, dataset="cifar100")
    assert "sample); on CIFAR-100, DeepTopPush beats Pat&Mat-NP." in words(lab.make("report"))


@pytest.mark.parametrize(("patmat_np", "verb"), [(2, "beats"), (3.5, "has no clear lead over")])
def test_the_headline_leaves_out_a_rival_that_only_lacks_seeds(lab, patmat_np, verb):
    lab.seeds("deeptoppush", 3.5, 7, dataset="cifar100")
    lab.seeds("patmat_np", patmat_np, 7, dataset="cifar100")
    lab.seeds("baseline", 3.5, 2, dataset="cifar100")
    said = f": on CIFAR-100, DeepTopPush {verb} Pat&Mat-NP (which lacks its delayed sample)."
    assert said in words(lab.make("report"))


def test_the_papers_protocol_and_the_fair_comparison_are_shown_in_place(lab):
    context = {preset: published(preset).entries for preset in ("paper", "tuned")}
    full = "own protocol (published). On FashionMNIST, its lead over BaseLine is +18.9"
    tuned = "(tuned, published). On FashionMNIST, its lead over BaseLine is +13.7"
    page = words(lab.make("report", preset="quick", published=context))
    assert full in page and tuned in page
    page = words(lab.make("report", published=context))
    assert full not in page and tuned in page
    assert tuned not in words(lab.make("report", published=context, smoke=True))


def test_the_report_is_made_from_its_own_results_and_not_from_other_outputs_files(lab):
    add(lab, 49, 51)
    names = ["tpr_at_fpr", "roc_fashion_mnist"]
    alone = text(lab.make("report", outputs=names), "html")
    for name in "tpr_at_fpr", "roc":  # as another command would leave them
        lab.make(name, entries=lab.entries[:1])
    assert text(lab.make("report", outputs=names), "html") == alone
    assert "50.0 ± 1.4" in alone and "<img" in alone


USERS_OUTPUT = """
from PIL import Image

def make(results, stem):
    stem.parent.mkdir(parents=True, exist_ok=True)
    seeds = [entry.seed for entry in results.entries]
    stem.with_suffix(".md").write_text(f"| Seeds |\\n| --- |\\n| {seeds} <script> |\\n")
    Image.new("RGB", (4, 4)).save(stem.with_suffix(".png"))
"""


def test_a_users_output_needs_only_make_to_appear(lab, monkeypatch):
    (lab.root / "users_output.py").write_text(USERS_OUTPUT)
    monkeypatch.syspath_prepend(lab.root)
    monkeypatch.setitem(OUTPUTS, "my_table", Output("users_output", "tables", ("run",)))
    monkeypatch.setitem(OUTPUTS, "my_figure", Output("users_output", "figures", ("run",), True))
    add(lab, 49, 51)
    lab.timing("baseline", 1, 1)
    page = text(lab.make("report", outputs=["my_table", "my_figure_fashion_mnist"]), "html")
    assert "<td>[1, 2] &lt;script&gt;</td>" in page
    assert 'alt="my_figure: FashionMNIST' in page


def test_a_users_own_dataset_gets_its_leads_and_no_verdict(lab):
    lab.seeds("baseline", 2, dataset="payments")
    lab.seeds("deeptoppush", 3, dataset="payments")
    assert "cross-entropy no verdict On payments, its lead over BaseLine is +" in words(
        lab.make("report")
    )
    assert [(row["rival"], row["paper"]) for row in rows(lab.make("leads"))] == [
        ("baseline", "")
    ] * 2
