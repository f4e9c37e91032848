import re

import numpy as np
import pytest
from outputs.invented import QUICK, rows, text

from figures.text import wording


def add(lab, *caught, **more):
    for seed, count in enumerate(caught, start=1):
        positives = np.repeat([2, 0], [count, 100 - count])
        lab.run(
            "deeptoppush", positives, np.ones(200), seed=seed, **{"settings": {"lr": 0.1}} | more
        )


@pytest.mark.parametrize(
    ("published", "mine", "more", "outcome"),
    [
        # 50 ± 4.604 * 1.581 * √(1/5 + 1)
        ((48, 49, 50, 51, 52), (57,), {}, "42.0 to 58.0 within"),
        ((48, 49, 50, 51, 52), (59,), {}, "42.0 to 58.0 outside"),
        ((48, 49, 50, 51, 52), (57,) * 5, {}, "45.4 to 54.6 outside"),
        ((50,) * 5, (51,), {}, "45.0 to 55.0 within"),
        ((50,), (50,), {}, "one published seed gives no tolerance"),
        ((49, 51), (50,), {"settings": {"lr": 0.5}}, "not comparable: lr 0.5 (published: 0.1)"),
        ((49, 51), (50,), {"data_hash": "ff"}, "not comparable: other data"),
        ((49, 51), (50,), {"status": "collapsed"}, "1 of yours diverged or collapsed"),
    ],
)
def test_a_users_run_is_set_beside_the_published_one(lab, published, mine, more, outcome):
    add(lab, *published, published=True)
    reference, lab.entries = lab.entries, []
    add(lab, *mine, **more)
    page = text(lab.make("report", reference=reference), "html")
    assert " ".join(re.sub("<[^>]*>", " ", page).split()).count(outcome) == 2


def test_published_runs_are_not_compared_with_themselves(lab):
    add(lab, 49, 51, published=True)
    assert "Your run" not in text(lab.make("report", reference=lab.entries), "html")


def test_verdicts_come_first_and_lead_with_what_goes_against_the_paper(lab):
    lab.seeds("baseline", 3.5, differences=QUICK)
    lab.seeds("deeptoppush", 2, differences=QUICK)
    outputs = {name: lab.make(name) for name in ("claims", "tpr_at_fpr")}
    page = text(lab.make("report", outputs=outputs), "html")
    order = [
        "<li>DeepTopPush beats BaseLine at an FPR of 1% (FashionMNIST)</li>",
        QUICK[0],
        "paper +12.2",
        "<h2>Tables and figures",
        "<h2>What was skipped",
        "<h2>Versions",
    ]
    places = [page.index(part) for part in order]
    assert places == sorted(places)


def test_a_cell_shows_its_verdicts_interval_and_a_difference_is_not_laid_on_every_cell(lab):
    for method, shift, seeds in ("baseline", 2.5, 5), ("deeptoppush", 3.5, 5), ("tfco", 3, 2):
        lab.seeds(method, shift, seeds, differences=QUICK)
    outputs = {"claims": lab.make("claims")}
    page = text(lab.make("report", outputs=outputs), "html")
    first = rows(outputs["claims"])[0]
    low, high = (
        wording.quantity(float(first[f"corrected_{e}"]), "points") for e in ("low", "high")
    )
    assert f"<span>({low} to {high})</span>" in page
    assert f"In every cell: {'; '.join(QUICK)}." in page and "names: only 2 seeds." in page
