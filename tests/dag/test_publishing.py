import shutil

import numpy as np
from checkouts import runs_in

from dtp.records.records import write_record
from workflow import publish
from workflow.planning.published import read_manifest
from workflow.receipts import Key, Receipt

RUNS = "results/quick/tables/runs.csv"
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


def test_published_records_outlive_the_code_and_take_a_new_method_beside_them(checkout):
    checkout.add_dataset("tiny", TINY)
    checkout.snakemake(RUNS, datasets="tiny", methods="bright", seeds=2)
    checkout.snakemake(
        RUNS.replace("runs", "tpr_at_fpr"), datasets="tiny", methods="bright", seeds=1, noise=1
    )
    trained = checkout.table(RUNS)
    assert "Added 3 records" in checkout.python(
        "-m", "workflow.publish", "quick"
    )  # with the dataset's
    kept = {path.name for path in checkout.folder.glob("published/quick/records/*/*")}
    assert kept == {"run.json", "scores.npz"}
    for path in checkout.folder.glob("published/quick/records/*/scores.npz"):
        assert b"activity" not in path.read_bytes()

    for generated in "results", "resources":
        shutil.rmtree(checkout.folder / generated)
    checkout.edit("baselines/bright.py", "return inputs", "return -inputs")
    assert runs_in(checkout.snakemake(RUNS, published=True)) == []
    assert [row["auc"] for row in checkout.table(RUNS)] == [row["auc"] for row in trained]
    assert not (checkout.folder / "resources").exists()

    checkout.add_method("mine")
    said = checkout.snakemake(RUNS, published=True, methods="bright,mine")
    assert sorted(runs_in(said)) == ["tiny mine 1", "tiny mine 2"]
    origins = {(row["method"], row["source"]) for row in checkout.table(RUNS)}
    assert origins == {("bright", "published"), ("mine", "local")}


def test_runs_whose_data_lie_elsewhere_are_published_when_that_place_is_given(checkout):
    checkout.add_dataset("tiny", TINY)
    checkout.snakemake(RUNS, datasets="tiny", methods="bright", seeds=1, resources="elsewhere")
    command = "-m", "workflow.publish", "quick"
    assert "--resources" in checkout.python(*command)
    assert "Added 2 records" in checkout.python(*command, "--resources", "elsewhere")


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
