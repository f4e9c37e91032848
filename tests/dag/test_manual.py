"""The examples of docs/library.md and docs/extending.md, as they stand there."""

import re

import numpy as np
from checkouts import runs_in

from workflow.identity import ROOT

RUNS = "results/quick/tables/runs.csv"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_own_loop_learns():
    names = {}
    exec(blocks("library.md", "python")[0], names)
    assert names["caught"] > 0.9


def test_a_new_method_and_a_new_dataset_are_a_file_and_a_line_each(checkout):
    method, method_line, dataset, dataset_line = blocks("extending.md", "python")
    (checkout.folder / "baselines/pairwise.py").write_text(method)
    (checkout.folder / "data/rings.py").write_text(dataset)
    checkout.edit("workflow/methods/__init__.py", "METHODS = {", f"METHODS = {{{method_line}")
    checkout.edit("data/__init__.py", "DATASETS = {", f"DATASETS = {{{dataset_line}")
    checkout.snakemake(RUNS, datasets="rings", methods="pairwise", seeds=1, margin=2)
    (row,) = checkout.table(RUNS)
    assert (row["dataset"], row["method"]) == ("rings", "pairwise") and float(row["auc"]) > 0.95


def test_a_users_table_joins_by_a_config_file_and_is_tuned(checkout):
    (checkout.folder / "payments.yaml").write_text(blocks("extending.md", "yaml")[0])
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
