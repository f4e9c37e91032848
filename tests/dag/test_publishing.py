import shutil

import numpy as np
import pytest

from dtp.records.records import write_record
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


def test_presets_share_a_record_only_if_it_is_the_same_run(tmp_path, monkeypatch):
    key, record = Key("run", "fashion_mnist", "baseline", 1), tmp_path / "0123"
    done, pending, into = Receipt("ok", record=record), Receipt("pending"), tmp_path / "published"
    monkeypatch.setattr(publish, "read_receipt", lambda job: done if job.key == key else pending)

    def place(preset, commit):
        facts = {"kind": "run", "status": "ok", "commit": commit}
        write_record(record, facts, weights={"bias": np.zeros(1)})
        publish.publish(preset, into=into)
        return read_manifest(preset, into)[key]["record"]

    assert place("tuned", "a") == "records/0123"
    assert place("field", "a") == "../tuned/records/0123"
    assert not (into / "field/records").exists()
    assert place("quick", "b") == "records/0123"
