import json
import shutil

import numpy as np
import pytest

from dtp.metrics import Ranks
from dtp.records.files import DamagedError
from dtp.records.records import write_record
from dtp.records.runs import load_runs, read_ranks, stored_ranks
from workflow import publish
from workflow.planning import published
from workflow.planning.published import read_manifest
from workflow.receipts import Key, Receipt

RUNS = "results/quick/tables/runs.csv"
BRIGHT = {"datasets": "tiny", "methods": "bright"}
TINY = """
import numpy as np
from data.order import Description
from data.prepared import save_split

def prepare(order):
    values = np.arange(400.0)
    for split in "train", "test":
        save_split(order.folder, split, values > 300, inputs=values[:, None], activity=values)
    return Description([], "1", "none")
"""


@pytest.fixture
def into(project, monkeypatch):
    """The project has the dataset `tiny`, and this folder is its published/."""
    project.add_dataset("tiny", TINY)
    folder = project.folder / "published"
    monkeypatch.setattr(published, "PUBLISHED", folder)
    published.published_records.cache_clear()
    yield folder
    published.published_records.cache_clear()


def test_published_records_outlive_the_code_and_take_a_new_method_beside_them(project, into):
    project.run(RUNS, **BRIGHT, seeds=2)
    trained = project.table(RUNS)
    project.run(RUNS, **BRIGHT, seeds=1, noise=1)
    assert publish.publish("quick", into=into) == 3  # with the dataset's
    assert {path.name for path in into.glob("quick/records/*/*")} == {"run.json", "scores.npz"}
    for path in into.glob("quick/records/*/scores.npz"):
        assert b"activity" not in path.read_bytes()

    for generated in "results", "resources":
        shutil.rmtree(generated)
    project.edit("code/bright.py", "return inputs", "return -inputs")
    assert project.run(RUNS, published=True) == []
    assert [row["auc"] for row in project.table(RUNS)] == [row["auc"] for row in trained]
    assert not (project.folder / "resources").exists()

    project.add_method("mine")
    assert project.run(RUNS, published=True, methods="bright,mine") == [
        "tiny mine 1",
        "tiny mine 2",
    ]
    origins = {(row["method"], row["source"]) for row in project.table(RUNS)}
    assert origins == {("bright", "published"), ("mine", "local")}


def test_it_needs_no_word_on_where_the_jobs_ran(project, into, monkeypatch, capsys):
    (project.folder / "mine/tiny").mkdir(parents=True)
    (project.folder / "mine/tiny/file").touch()
    monkeypatch.setenv("DTP_DATA", str(project.folder / "mine"))
    project.run(RUNS, **BRIGHT, seeds=1, resources="elsewhere", device="cpu")
    monkeypatch.setenv("DTP_DATA", "")
    monkeypatch.setattr("sys.argv", ["publish", "quick", "--into", str(into)])
    publish.main()
    assert "Added 2 records" in capsys.readouterr().out


def test_a_run_of_other_code_keeps_its_mark_and_no_entry_is_replaced(project, into):
    project.run(RUNS, **BRIGHT, seeds=1)
    project.edit("code/bright.py", "return inputs", "return -inputs")
    project.touch(RUNS, **BRIGHT, seeds=2)
    project.run(RUNS, **BRIGHT, seeds=2)
    assert publish.publish("quick", into=into) == 3
    before = read_manifest("quick", into)
    project.run(RUNS, force=["train"], **BRIGHT, seeds=2)
    assert publish.publish("quick", into=into) == 0 and read_manifest("quick", into) == before
    project.run(RUNS, published=True)
    assert [row["other_code"] for row in project.table(RUNS)] == ["1", "0"]


def test_the_probes_of_a_later_seed_are_published_too(tmp_path, monkeypatch):
    probed, record = Key("rate_tracking", "fashion_mnist", "patmat_np", 10), tmp_path / "record"
    write_record(record, {"kind": probed.kind, "status": "ok"}, {})
    done, pending = Receipt("ok", record=record), Receipt("pending")
    monkeypatch.setattr(publish, "read_receipt", lambda job: done if job.key == probed else pending)
    assert publish.publish("paper", into=tmp_path / "published") == 1
    assert list(read_manifest("paper", tmp_path / "published")) == [probed]


def test_a_bundle_gives_the_same_metrics_and_can_grow(project, into, monkeypatch):
    monkeypatch.setattr(publish, "BUNDLED", ("quick",))
    for seeds in 1, 2:
        project.run(RUNS, **BRIGHT, seeds=seeds)
        publish.publish("quick", into=into)
    (bundle,), trained = into.glob("quick/records/*"), load_runs("results", [0.1])
    metrics = ["seed", "tpr_at_top", "tpr_at_0.01", "tpr_at_0.1", "pauc_0.01", "auc"]
    assert len(trained) == 2 and load_runs(into / "quick", [0.1])[metrics].equals(trained[metrics])
    project.run("results/quick/tables/tpr_at_fpr.csv", RUNS, published=True)
    assert [float(row["auc"]) for row in project.table(RUNS)] == pytest.approx([*trained.auc])

    bundle.write_bytes(bundle.read_bytes()[:-20])
    with pytest.raises(DamagedError, match=r"tiny\.json\.gz is damaged"):
        load_runs(into / "quick")


def test_stored_ranks_keep_their_ties():
    random = np.random.default_rng(0)
    ranks = Ranks.of(random.random(500) < 0.3, random.integers(40, size=500))
    read = read_ranks(None, {"status": "ok", "ranks": json.loads(json.dumps(stored_ranks(ranks)))})
    assert (read.above < read.not_below).any() and read.auc() == ranks.auc()
    assert np.array_equal(read.curve(), ranks.curve())
