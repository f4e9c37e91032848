"""The committed records: they open, and they give the committed tables and the README's."""

import re
import shutil

import numpy as np
from checkouts import Checkout, runs_in

from dtp import metrics
from dtp.records import read_facts, read_scores
from figures.paper import TPR
from workflow.identity import ROOT
from workflow.methods import METHODS
from workflow.planning.published import PUBLISHED, published_presets, read_manifest


def test_every_record_opens_and_names_its_commit():
    assert published_presets()
    for preset in published_presets():
        for key, entry in read_manifest(preset).items():
            facts = read_facts(PUBLISHED / preset / entry["record"])
            assert re.fullmatch("[0-9a-f]{40}", facts["commit"]), key
            assert (facts["kind"], facts["settings"]["dataset"]) == key[:2]
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 25e6
    assert not [*PUBLISHED.rglob("molecules.*"), *PUBLISHED.rglob("*.safetensors")]


def test_the_readmes_table_is_the_records():
    def cell(values):
        spread = f" ± {100 * np.std(values, ddof=1):.1f}" if len(values) > 1 else ""
        return f"{100 * np.mean(values):.1f}{spread}"

    def papers(level, method):
        theirs = TPR["fashion_mnist", level][method]
        return f"{100 * theirs.mean:.2f}" + (f" ± {100 * theirs.std:.2f}" if theirs.std else "")

    readme = (ROOT / "README.md").read_text().replace("**", "")
    for method in TPR["fashion_mnist", "top"]:
        runs = [
            read_scores(PUBLISHED / "quick" / entry["record"])
            for key, entry in read_manifest("quick").items()
            if key[:3] == ("run", "fashion_mnist", method)
        ]
        top = cell([metrics.tpr_at_top(**run) for run in runs])
        low = cell([metrics.tpr_at_fpr(**run, fpr=0.01) for run in runs])
        cells = METHODS[method].label, top, papers("top", method), low, papers(0.01, method)
        assert f"| {' | '.join(cells)} |" in readme


def test_the_published_outputs_are_remade_without_data_or_training(tmp_path):
    checkout = Checkout(tmp_path)
    shutil.copytree(PUBLISHED, tmp_path / "published")
    for preset in published_presets():
        assert runs_in(checkout.snakemake(preset=preset, published=True)) == []
        for folder in "tables", "figures":
            ours, made = PUBLISHED / preset / folder, tmp_path / "results" / preset / folder
            assert {path.name for path in made.iterdir()} == {path.name for path in ours.iterdir()}
        for table in "tables/tpr_at_fpr.md", "tables/timing.md", "tables/datasets.md":
            expected = (PUBLISHED / preset / table).read_text()
            assert (tmp_path / "results" / preset / table).read_text() == expected
    assert not (tmp_path / "resources").exists()
