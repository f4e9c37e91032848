"""The committed records: they open, and they give the committed tables and the README's."""

import re
import shutil

import numpy as np
import pytest
from checkouts import Checkout, runs_in
from scipy import stats

from dtp import metrics
from dtp.records import read_facts, read_scores
from figures.paper import TPR
from figures.text import wording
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


def readme_row(preset, method):
    """The method's label, and its seeds and two rates on FashionMNIST, as the README has them."""
    runs = [
        read_scores(PUBLISHED / preset / entry["record"])
        for key, entry in read_manifest(preset).items()
        if key[:3] == ("run", "fashion_mnist", method)
    ]
    tops = [metrics.tpr_at_top(**run) for run in runs]
    lows = [metrics.tpr_at_fpr(**run, fpr=0.01) for run in runs]
    return METHODS[method].label, len(runs), 100 * np.array(tops), 100 * np.array(lows)


def spread(values):
    return f"{values.mean():.1f} ± {values.std(ddof=1):.1f}"


def readme():
    return " ".join((ROOT / "README.md").read_text().replace("**", "").split())


def assert_in_readme(*cells):
    assert f"| {' | '.join(map(str, cells))} |" in readme()


def facts_of(preset, *key):
    return read_facts(PUBLISHED / preset / read_manifest(preset)[(*key, 1)]["record"])


@pytest.mark.parametrize("method", TPR["fashion_mnist", "top"])
def test_the_readmes_reproduction_is_the_records(method):
    def papers(level):
        theirs = TPR["fashion_mnist", level][method]
        return f"{100 * theirs.mean:.2f}" + (f" ± {100 * theirs.std:.2f}" if theirs.std else "")

    label, seeds, top, low = readme_row("quick", method)
    assert_in_readme(label, seeds, spread(top), papers("top"), spread(low), papers(0.01))


def test_the_seed_under_the_papers_protocol_is_the_records():
    (_, _, base_top, base_low), (_, _, top, low) = (
        readme_row("paper", method) for method in ("baseline", "deeptoppush")
    )
    assert (
        f"BaseLine {base_top.item():.1f} at the top and {base_low.item():.1f} at 1%, "
        f"and DeepTopPush {top.item():.1f} and {low.item():.1f}."
    ) in readme()


@pytest.mark.parametrize("method", ["baseline", "deeptoppush"])
def test_the_manuals_distance_from_quick_to_paper_is_the_records(method):
    label, _, *long_runs = readme_row("paper", method)
    cells = [
        f"{long.item():.1f} | {short.min():.1f} to {short.max():.1f}"
        for long, short in zip(long_runs, readme_row("quick", method)[2:], strict=True)
    ]
    assert f"| {label} | {' | '.join(cells)} |" in (ROOT / "docs/results.md").read_text()


def test_the_readmes_delayed_sample_is_the_records():
    delayed, basic = (
        [probe["is_true"] for probe in facts_of("quick", "tracking", "fashion_mnist", m)["probes"]]
        for m in ("deeptoppush", "patmat_np")
    )
    assert f"at {sum(delayed)} of {len(delayed)} probes, against {sum(basic)} without" in readme()


def test_the_readmes_times_are_the_records():
    def ratios(variant):
        for dataset in "fashion_mnist", "cifar100":
            slow, base = (
                np.median(measured["seconds_per_step"])
                for method in ("ap_perf", "baseline")
                for measured in facts_of("quick", "timing", dataset, method)["measurements"]
                if measured["variant"] == variant
            )
            yield slow / base

    assert "{:.0f} times BaseLine's time here and {:.0f} times".format(*ratios("paper")) in readme()
    assert max(ratios("ours")) < float(re.search(r"takes under ([\d.]+) times", readme())[1])


@pytest.mark.parametrize("method", TPR["fashion_mnist", "top"])
def test_the_readmes_fair_comparison_is_the_records(method):
    search = facts_of("tuned", "search", "fashion_mnist", method)
    assert len(search["trials"]) == 10 and search["on_edge"] == []
    label, seeds, top, low = readme_row("tuned", method)
    assert_in_readme(label, wording.settings(search["winner"]), seeds, spread(top), spread(low))


def test_the_readmes_lead_over_a_tuned_baseline_is_the_records():
    ours, base = (readme_row("tuned", method)[2:] for method in ("deeptoppush", "baseline"))
    top, low = ((one - other).mean() for one, other in zip(ours, base, strict=True))
    said = f"leads BaseLine by {top:.1f} points at the top and {low:.1f} at 1%"
    assert said in readme()


@pytest.mark.parametrize("method", ["baseline", "deeptoppush", "patmat_np"])
def test_the_readmes_improvement_is_the_records(method):
    def interval(values):
        low, high = stats.ttest_1samp(values, 0).confidence_interval(0.95)
        return f"{values.mean():.1f} ({low:.1f} to {high:.1f})"

    label, seeds, top, low = readme_row("improved", method)
    assert_in_readme(label, seeds, interval(top), interval(low))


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
