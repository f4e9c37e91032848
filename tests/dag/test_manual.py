"""The examples of docs/library.md and docs/extending.md, as they stand there."""

import re

import numpy as np
import pytest
from checkouts import runs_in

from dtp.metrics import tpr_at_fpr
from dtp.records import read_scores
from workflow.identity import ROOT

RUNS = "results/quick/tables/runs.csv"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def example(words):
    (block,) = [block for block in blocks("extending.md", "python") if words in block]
    return block


def test_the_own_loop_learns():
    names = {}
    exec(blocks("library.md", "python")[0], names)
    assert names["caught"] > 0.9


def test_a_new_method_and_a_new_dataset_are_a_file_and_a_line_each(checkout):
    dataset, dataset_line = example("def prepare"), example("Dataset(")
    for name in "pairwise", "mining":
        (checkout.folder / f"baselines/{name}.py").write_text(example(f"class {name.title()}"))
        line = example(f"baselines.{name}")
        checkout.edit("workflow/methods/__init__.py", "METHODS = {", f"METHODS = {{{line}")
    (checkout.folder / "data/rings.py").write_text(dataset)
    checkout.edit("data/__init__.py", "DATASETS = {", f"DATASETS = {{{dataset_line}")
    checkout.snakemake(RUNS, datasets="rings", methods="pairwise,mining", seeds=1, margin=2)
    learnt = {row["method"] for row in checkout.table(RUNS) if float(row["auc"]) > 0.95}
    assert learnt == {"pairwise", "mining"}


def test_the_resnet_trains_apart_from_the_paper_and_loads_again(checkout):
    source, table = example("def small_resnet"), "results/quick/tables/tpr_at_fpr.csv"
    (checkout.folder / "resnet.py").write_text(source)
    config = {"datasets": "fashion_mnist", "methods": "deeptoppush,tfco", "seeds": 1, "epochs": 1}
    config |= {"smoke": True, "network": "resnet.py:small_resnet"}
    checkout.snakemake(table, **config)
    ours, tfco = checkout.table(table)
    assert (ours["status"], tfco["status"]) == ("ok", "skipped") and "TensorFlow" in tfco["reason"]
    assert checkout.python("-c", example("load_runs") + "print(scores.shape)").endswith("8, 1])\n")

    for edit, due in (source + "# A comment.", False), (source.replace("64", "48"), True):
        (checkout.folder / "resnet.py").write_text(edit)
        planned = runs_in(checkout.snakemake(table, "--dry-run", **config))
        assert ("fashion_mnist deeptoppush 1" in planned) == due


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


def test_a_sweep_gives_a_table_and_a_figure_that_fits_another_paper(checkout):
    (sweep,) = (block for block in blocks("running.md", "yaml") if "sweep:" in block)
    (checkout.folder / "sweep.yaml").write_text(sweep)
    table, figure = "results/smoke/tables/sweep.csv", "results/smoke/figures/sweep_plot_3a4_sample"
    config = {"datasets": "3a4_sample", "fpr": 0.2, "figure_width": 3.25, "figure_svg": True}
    checkout.snakemake(table, f"{figure}.pdf", "--configfile", "sweep.yaml", **config)
    cells = {(row["lr"], row["batch_size"]): row for row in checkout.table(table)}
    assert len(cells) == len(checkout.records()) == 4
    for record, facts in checkout.records().items():
        row = cells[str(facts["settings"]["lr"]), str(facts["settings"]["batch_size"])]
        run = read_scores(record)
        caught = tpr_at_fpr(run["labels"], run["scores"], 0.2)
        assert float(row["tpr_at_0.2_mean"]) == pytest.approx(caught)
    assert 'width="234pt"' in (checkout.folder / f"{figure}.svg").read_text()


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
