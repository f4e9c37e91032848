"""The examples of docs/extending.md, the own loop and the sweep, as they stand there."""

import re
from functools import partial

import numpy as np
import pytest
import yaml
from checkouts import runs_in
from manual import example

from dtp.metrics import tpr_at_fpr
from dtp.records.records import read_scores
from workflow.identity import ROOT
from workflow.methods import METHODS, Method
from workflow.planning.experiment import Experiment

RUNS = "results/quick/tables/runs.csv"
extending = partial(example, "extending.md")


def test_the_own_loop_learns():
    names = {}
    exec(example("library.md", "# 3"), names)
    assert names["caught"] > 0.9


@pytest.mark.slow
def test_a_new_method_and_a_new_dataset_are_a_file_and_a_line_each(checkout):
    dataset, dataset_line = extending("def prepare"), extending("Dataset(")
    maker = "\ndef make_loss(settings):\n    return Mining(settings['hard_share'])\n"
    (checkout.folder / "baselines/pairwise.py").write_text(extending("class Pairwise"))
    (checkout.folder / "baselines/mining.py").write_text(extending("class Mining") + maker)
    (checkout.folder / "mine.py").write_text(extending("class Mining"))
    lines = extending("baselines.pairwise")
    lines += '"mining": Method("Mining", "baselines.mining", {"hard_share": 0.5}),'
    checkout.edit("workflow/methods/__init__.py", "METHODS = {", f"METHODS = {{{lines}")
    (checkout.folder / "data/rings.py").write_text(dataset)
    checkout.edit("data/__init__.py", "DATASETS = {", f"DATASETS = {{{dataset_line}")
    methods = "pairwise,mining,mine.py:Mining"
    checkout.snakemake(RUNS, datasets="rings", methods=methods, seeds=1, margin=2)
    learnt = {row["method"] for row in checkout.table(RUNS) if float(row["auc"]) > 0.95}
    assert learnt == {"pairwise", "mining", "Mining"}


def test_a_search_tries_a_new_methods_own_grid(monkeypatch):
    (method,) = eval(f"{{{extending('baselines.pairwise')}}}", {"Method": Method}).values()
    monkeypatch.setitem(METHODS, "pairwise", method)
    grid = Experiment("tuned", {}).grid("fashion_mnist", "pairwise")
    assert grid.keys() == {"lr", "penalty", "margin"} and grid["margin"] == [0.1, 1.0, 10.0]


def test_the_resnet_trains_apart_from_the_paper_and_loads_again(project):
    source, table = extending("def small_resnet"), "results/quick/tables/tpr_at_fpr.csv"
    (project.folder / "resnet.py").write_text(source)
    config = {"datasets": "fashion_mnist", "methods": "deeptoppush", "seeds": 1, "epochs": 1}
    config |= {"smoke": True, "network": "resnet.py:small_resnet"}
    project.run(table, **config)
    assert project.table(table)[0]["status"] == "ok"
    names = {}
    exec(extending("load_runs"), names)
    assert names["scores"].shape == (8, 1)

    for edit, due in (source + "# A comment.", 0), (source.replace("64", "48"), 1):
        (project.folder / "resnet.py").write_text(edit)
        assert len(project.due(table, **config)) == due


@pytest.mark.slow
def test_a_users_table_joins_by_a_config_file_and_is_tuned(checkout):
    (checkout.folder / "payments.yaml").write_text(extending("payments:"))
    amounts = np.random.default_rng(0).normal(100, 20, 800)
    lines = [
        f"{i},{amount:.2f},{'yes' if amount > 120 else 'no'}" for i, amount in enumerate(amounts)
    ]
    (checkout.folder / "payments.csv").write_text("\n".join(["id,amount,fraud", *lines]))
    config = {"preset": "tuned", "methods": "deeptoppush", "seeds": 1, "trials": 2, "epochs": 5}
    said = checkout.snakemake("--configfile", "payments.yaml", **config)
    assert runs_in(said) == ["payments deeptoppush 1"]
    assert float(checkout.table("results/tuned/tables/runs.csv")[0]["auc"]) > 0.95
    assert len(checkout.table("results/tuned/tables/search.csv")) == 2
    assert (checkout.folder / "results/tuned/figures/roc_payments.pdf").exists()
    assert (
        "--configfile payments.yaml" in (checkout.folder / "results/tuned/report.html").read_text()
    )


def test_a_sweep_gives_a_table_and_a_figure_that_fits_another_paper(project):
    table, figure = "results/smoke/tables/sweep.csv", "results/smoke/figures/sweep_plot_3a4_sample"
    config = yaml.safe_load(example("running.md", "sweep:")) | {"datasets": "3a4_sample"}
    assert len(project.run(table, **config)) == 4

    config |= {"fpr": "0.05,0.2", "figure_width": 3.25}
    config |= {"figure_svg": True, "figure_footnote": False, "figure_fonts": True}
    (project.folder / "matplotlibrc").write_text("font.family: DejaVu Serif")
    assert project.run(table, f"{figure}.pdf", **config) == []
    cells = {(row["lr"], row["batch_size"]): row for row in project.table(table)}
    assert len(cells) == len(project.records()) == 4
    for record, facts in project.records().items():
        row = cells[str(facts["settings"]["lr"]), str(facts["settings"]["batch_size"])]
        run = read_scores(record)
        caught = tpr_at_fpr(run["labels"], run["scores"], 0.2)
        assert float(row["tpr_at_0.2_mean"]) == pytest.approx(caught)
    svg = (project.folder / f"{figure}.svg").read_text()
    assert 'width="234pt"' in svg and "DejaVuSerif" in svg and "Means over" not in svg


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
