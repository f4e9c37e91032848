"""The advice on which method to choose is what the published records of `field` say."""

from functools import cache

import numpy as np
from outputs.committed import published
from outputs.pages import expect_part, markdown, words

from figures.render.wording import percent, quantity
from figures.stats import scores
from figures.stats.holm import holm
from figures.stats.intervals import difference, mean_of
from figures.stats.standings import standings
from workflow.planning.jobs import Jobs


@cache
def field():
    return {standing.method: standing for standing in standings(published("field"))}


def field_areas(dataset):
    cells = {method: standing.cells.get(dataset) for method, standing in field().items()}
    return {method: mean_of(cell.merits) for method, cell in cells.items() if cell}


@cache
def field_leads(dataset):
    """By method: its lead over BaseLine in partial AUC, and whether that is clear."""
    areas = field_areas(dataset)
    base = areas.pop("baseline")
    found = {method: difference(area, base) for method, area in areas.items()}
    tests = holm([lead.p_value(0) for lead in found.values()], len(found), 0.05)
    pairs = zip(found.items(), tests, strict=True)
    return {method: (lead.value, test.p_value < 0.05) for (method, lead), test in pairs}


def field_order(dataset):
    areas = field_areas(dataset)
    return sorted(areas, key=lambda method: -areas[method].value)


def test_the_table_of_leads_is_the_records():
    results = published("field")
    datasets = results.datasets_in(results.of("run"))

    def cell(method, dataset):
        if method == "baseline":
            return percent(field_areas(dataset)[method].value)
        lead, clear = field_leads(dataset).get(method, (None, False))
        return "**" * clear + quantity(lead, "points") + "**" * clear

    methods = sorted(field(), key=lambda method: method != "baseline")
    rows = [[results.method_label(m), *(cell(m, d) for d in datasets)] for m in methods]
    header = ["Method", *map(results.dataset_label, datasets)]
    expect_part("docs/field.md", "field", markdown(header, rows))


def test_the_advice_on_tables_is_the_records():
    tables = ["3a4_sample", "magic", "bank", "cover"]
    assert [t for t in tables if field_order(t)[0] != "gradient_boosting"] == ["magic"]
    assert not field_leads("magic")["gradient_boosting"][1]
    assert field_order("bank")[1] == "sopa_s"
    for dataset in tables:
        clear = {m: lead for m, (lead, is_clear) in field_leads(dataset).items() if is_clear}
        clear.pop("gradient_boosting", None)
        assert (max(clear.values()) > 0) == (dataset == "bank")
        assert field_leads(dataset)["sopa_s"][0] > -0.02


def test_the_advice_on_images_is_the_records():
    order, leads = field_order("fashion_mnist"), field_leads("fashion_mnist")
    assert order[:5] == ["tfco", "deeptoppush", "patmat_np", "sopa", "sopa_s"]
    assert [round(100 * leads[method][0]) for method in order[:2]] == [4, 3]
    assert all(leads[method][1] for method in order[:5])
    assert leads["tfco"][0] - leads["sopa_s"][0] < 0.02 and order[-1] == "ico"
    base, ours, tfco = (
        np.mean(field()[method].cells["fashion_mnist"].values[scores.level_column(0.01)])
        for method in ("baseline", "deeptoppush", "tfco")
    )
    said = f"only {percent(ours - base)} points, while TFCO's is {percent(tfco - base)}"
    assert said in words("docs/field.md")


def test_every_planned_run_is_published():
    jobs = Jobs("field", {})
    runs = {(run.kind, run.dataset, run.method, run.seed) for run in published("field").of("run")}
    assert runs == set(jobs.keys("run", jobs.experiment.selected))


def test_the_words_on_where_deeptoppush_fails_are_the_records():
    for dataset in "magic", "bank":
        assert field_order(dataset)[-1] == "deeptoppush" and field_leads(dataset)["deeptoppush"][1]
        at_1 = [s.cells[dataset].values[scores.level_column(0.01)] for s in field().values()]
        assert max(map(np.mean, at_1)) < 1 / 3
        (search,) = published("field").of("search", dataset, "deeptoppush")
        ruined = [trial for trial in search.facts["trials"] if (trial["partial_auc"] or 0) < 0.005]
        assert min(trial["settings"]["lr"] for trial in ruined) > search.facts["winner"]["lr"]
    for dataset in "cover", "3a4_sample":
        assert abs(field_leads(dataset)["deeptoppush"][0]) < 0.01
    column = scores.level_column("top")
    tops = [np.mean(field()[m].cells["cover"].values[column]) for m in ("baseline", "deeptoppush")]
    assert f"catches {percent(tops[0] - tops[1])} points fewer" in words("docs/field.md")
    magic, bank = (
        field_leads(dataset)["patmat_np"][0] - field_leads(dataset)["deeptoppush"][0]
        for dataset in ("magic", "bank")
    )
    assert 0 < magic < 0.015 and f"by {percent(bank)} points on Bank" in words("docs/field.md")


def test_the_limits_of_the_comparison_are_the_records():
    edges = [bool(search.facts["on_edge"]) for search in published("field").of("search")]
    assert f"In {sum(edges)} of the {len(edges)} searches" in words("docs/field.md")
    assert not any(standing.failed for standing in field().values())
    for method in "tfco", "patmat_np":
        fixed = np.mean(
            [*map(scores.partial_auc, published("quick").of("run", "3a4_sample", method))]
        )
        assert 0.08 < fixed - field_areas("3a4_sample")[method].value < 0.12
