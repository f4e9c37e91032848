"""The committed records: they open, and they give the committed tables."""

import re
import shutil
from pathlib import Path

import pytest
from checkouts import Checkout, runs_in

from dtp.records.records import read_facts
from workflow.planning.jobs import Jobs
from workflow.planning.published import PUBLISHED, published_presets, read_manifest


def test_every_record_opens_and_names_its_commit():
    assert published_presets()
    for preset in published_presets():
        for key, entry in read_manifest(preset).items():
            facts = read_facts(PUBLISHED / preset / entry["record"])
            assert re.fullmatch("[0-9a-f]{40}", facts["commit"]), key
            assert (facts["kind"], facts["settings"]["dataset"]) == key[:2]
    assert not [*PUBLISHED.rglob("molecules.*"), *PUBLISHED.rglob("*.safetensors")]


def test_a_clone_stays_small():
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*") if path.is_file()) < 30e6


def test_the_commands_of_a_published_report_leave_it_alone():
    for preset in published_presets():
        page = (PUBLISHED / preset / "report.html").read_text(encoding="utf-8")
        assert f"--cores all results/{preset}/tables/runs.md" in page
        assert "results=published" not in page


@pytest.mark.parametrize("preset", published_presets())
def test_the_published_tables_are_remade_without_data_or_training(project, preset):
    names = "tpr_at_fpr", "timing", "datasets"
    tables = [f"results/{preset}/tables/{name}.md" for name in names]
    assert project.run(*tables, published=True) == []
    for table in map(Path, tables):
        assert table.read_text() == (PUBLISHED / table.relative_to("results")).read_text()
    files = project.plan(preset=preset, published=True)[0].outputs("tables", "figures")
    committed = [*PUBLISHED.glob(f"{preset}/tables/*"), *PUBLISHED.glob(f"{preset}/figures/*")]
    assert set(files) == {f"results/{path.relative_to(PUBLISHED)}" for path in committed}
    assert not (project.folder / "resources").exists()


@pytest.mark.slow
def test_the_readmes_first_command_needs_no_data(tmp_path):
    checkout = Checkout(tmp_path)
    shutil.copytree(PUBLISHED, tmp_path / "published")
    said = checkout.snakemake(published=True)
    assert runs_in(said) == [] and said.endswith("Open results/paper/report.html\n")
    assert not (tmp_path / "resources").exists()


@pytest.mark.parametrize("preset", published_presets())
def test_a_new_method_is_trained_and_searched_as_the_published_ones_were(preset):
    jobs, entries = Jobs(preset, {"published": True}), read_manifest(preset)
    searched = {key.dataset for key in entries if key.kind == "search"}
    for key, entry in entries.items():
        if key.method == "deeptoppush" and key.kind == ("search" if searched else "run"):
            theirs, ours = read_facts(PUBLISHED / preset / entry["record"])["settings"], jobs[key]
            for name in {"epochs", "lr", "average", "trials", "tasks"} & {*theirs, *ours.settings}:
                assert ours.settings[name] == theirs[name], (key, name)
            assert len(ours.settings.get("starts", [0])) == len(theirs.get("starts", [0]))
    runs = {key for key in entries if key.kind == "run" and key.dataset in searched}
    planned = set(jobs.keys("run", list(searched)))
    assert runs == {
        key for key in planned if key.method in {r.method for r in runs if r[1] == key[1]}
    }
