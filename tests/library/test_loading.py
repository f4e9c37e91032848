"""`dtp.load_runs` and `dtp.load_network`, also on what the first release stored."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import torch
import toys

import dtp
from data.files.documents import save_documents
from data.order import Description
from data.prepared import seal
from dtp.hmil import Documents
from dtp.records.files import DamagedError
from dtp.records.records import read_scores
from workflow import train as job
from workflow.identity import ROOT
from workflow.running.machine import Machine


def trained(folder, data, method="deeptoppush", **changes):
    record = folder / "results/records" / f"{method}{len(changes)}"
    job.train(toys.settings_of(method, **changes), data, Machine("cpu"), record)
    return record


def assert_gives_the_scores(network, inputs, record):
    np.testing.assert_allclose(network(inputs).detach(), read_scores(record)["scores"], atol=1e-5)


def as_floats(inputs):
    stored = torch.tensor(inputs)
    return stored.permute(0, 3, 1, 2) / 255 if stored.ndim == 4 else stored


@pytest.mark.parametrize("preset", ["quick", "tuned", "field"])
def test_the_published_runs_have_the_published_tables_numbers(preset):
    runs = dtp.load_runs(ROOT / "published" / preset)
    table = pd.read_csv(ROOT / "published" / preset / "tables/runs.csv").dropna(subset="record")
    table = table.sort_values(["dataset", "method", "positive", "seed"], ignore_index=True)
    columns = ["dataset", "method", "seed", "status", "tpr_at_top", "tpr_at_0.01", "auc"]
    pd.testing.assert_frame_equal(runs[columns], table[columns], atol=1e-5, check_dtype=False)
    assert set(runs["batch_size"].dropna()) == ({32} if preset == "quick" else {32, 512})
    assert set(runs.record) < set(dtp.load_runs(ROOT / "published").record)


def test_loading_runs_needs_no_torch():
    code = (
        "import sys; sys.modules['torch'] = None; import dtp; dtp.load_runs('published/improved')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_only_finished_runs_are_rows_and_what_was_not_measured_is_nan(tmp_path):
    data = toys.prepared(tmp_path / "toy", toys.PLAIN)
    (tmp_path / "results/records/unfinished").mkdir(parents=True)
    assert dtp.load_runs(tmp_path / "results").empty
    record = trained(tmp_path, data)
    trained(tmp_path, data, "baseline", lr=1e30)
    shutil.copytree(record, tmp_path / "results/records/unfinished/.next")

    diverged, ok = dtp.load_runs(tmp_path / "results", fprs=[0.001, 0.1]).to_dict("records")
    labels, scores = data.array("test", "labels"), read_scores(record)["scores"]
    assert (ok["record"], ok["surrogate"], ok["lr"]) == (str(record), "quadratic", 0.01)
    assert ok["tpr_at_0.1"] == dtp.metrics.tpr_at_fpr(labels, scores, 0.1)
    assert ok["pauc_0.01"] == dtp.metrics.partial_auc(labels, scores, 0.01)
    assert np.isnan(ok["tpr_at_0.001"])  # there are 150 negatives
    assert diverged["status"] == "diverged" and np.isnan(diverged["auc"])

    (record / "scores.npz").write_bytes(b"")
    with pytest.raises(DamagedError, match=record.name):
        dtp.load_runs(tmp_path / "results")
    with pytest.raises(FileNotFoundError, match="give the results folder itself"):
        dtp.load_runs(tmp_path / "results/quick")


@pytest.mark.parametrize("method", ["deeptoppush", "tfco"])
@pytest.mark.parametrize("network", [toys.CONV, toys.BATCH_NORM])
def test_a_loaded_network_gives_its_records_scores(method, network, tmp_path):
    if method == "tfco" and not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    data = toys.prepared(tmp_path / "toy", network)
    record = trained(tmp_path, data, method, average=0.5)
    assert_gives_the_scores(
        dtp.load_network(record), as_floats(data.array("test", "inputs")), record
    )


def test_a_record_of_the_first_release_takes_its_network_from_its_prepared_dataset(tmp_path):
    old = ROOT / "tests/format1"
    record = shutil.copytree(old / "record", tmp_path / "results/records/old")
    inputs = as_floats(np.load(old / "prepared/test_inputs.npy"))
    toys.prepared(tmp_path / "resources/prepared/another", toys.PLAIN)
    with pytest.raises(FileNotFoundError, match="as `prepared`"):
        dtp.load_network(record)
    assert_gives_the_scores(dtp.load_network(record, prepared=old / "prepared"), inputs, record)
    shutil.copytree(old / "prepared", tmp_path / "resources/prepared/old")
    assert_gives_the_scores(dtp.load_network(record), inputs, record)


def test_the_network_of_documents_loads(tmp_path):
    folder = tmp_path / "resources/prepared/toy"
    folder.mkdir(parents=True)
    documents = [({"size": i % 7, "tags": ["a"] * (i % 3)}, int(i % 3 == 0)) for i in range(64)]
    save_documents(folder, documents, documents)
    data = seal(folder, "toy", "documents", Description({"width": 4}, "a few", "none"))
    record, batch = trained(tmp_path, data), Documents(folder / "test").fetch(torch.arange(64))
    assert_gives_the_scores(dtp.load_network(record), batch, record)


def test_a_published_record_says_that_it_has_no_weights():
    with pytest.raises(FileNotFoundError, match="published records leave them out"):
        dtp.load_network(dtp.load_runs(ROOT / "published/improved")["record"][0])
