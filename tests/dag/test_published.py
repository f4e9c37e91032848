"""The committed records: they open, and they give the committed tables."""

import re
import shutil

from checkouts import Checkout, runs_in

from dtp.records.records import read_facts
from workflow.planning.published import PUBLISHED, published_presets, read_manifest


def test_every_record_opens_and_names_its_commit():
    assert published_presets()
    for preset in published_presets():
        for key, entry in read_manifest(preset).items():
            facts = read_facts(PUBLISHED / preset / entry["record"])
            assert re.fullmatch("[0-9a-f]{40}", facts["commit"]), key
            assert (facts["kind"], facts["settings"]["dataset"]) == key[:2]
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 40e6
    assert not [*PUBLISHED.rglob("molecules.*"), *PUBLISHED.rglob("*.safetensors")]


def test_the_commands_of_a_published_report_leave_it_alone():
    for preset in published_presets():
        page = (PUBLISHED / preset / "report.html").read_text(encoding="utf-8")
        assert f"--cores all results/{preset}/tables/runs.md" in page
        assert "results=published" not in page


def test_the_published_outputs_are_remade_without_data_or_training(tmp_path):
    checkout = Checkout(tmp_path)
    shutil.copytree(PUBLISHED, tmp_path / "published")
    for preset in published_presets():
        said = checkout.snakemake(preset=preset, published=True)
        assert runs_in(said) == [] and said.endswith(f"Open results/{preset}/report.html\n")
        for folder in "tables", "figures":
            ours, made = PUBLISHED / preset / folder, tmp_path / "results" / preset / folder
            assert {path.name for path in made.iterdir()} == {path.name for path in ours.iterdir()}
        for table in "tables/tpr_at_fpr.md", "tables/timing.md", "tables/datasets.md":
            expected = (PUBLISHED / preset / table).read_text()
            assert (tmp_path / "results" / preset / table).read_text() == expected
    assert not (tmp_path / "resources").exists()
