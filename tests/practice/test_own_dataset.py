import numpy as np
import pytest

from data import own
from data.order import DataError, Order
from data.prepared import seal
from dtp.hmil import Documents, Hmil, Schema
from dtp.trainer.networks import Network


@pytest.fixture
def prepare(tmp_path):
    def run(path, kind="arrays", **options):
        folder = tmp_path / f"prepared{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        order = Order("mine", folder, tmp_path, options={"path": str(path), **options})
        return seal(folder, "mine", kind, own.prepare(order))

    return run


@pytest.fixture
def table(payments, tmp_path):
    payments(400).to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


def test_a_table_is_split_the_same_each_time(prepare, table):
    one, other = (prepare(table, label="fraud", positive=True, test_share=0.4) for _ in range(2))
    assert one.facts["hash"] == other.facts["hash"]
    assert one.facts["counts"]["test"]["rows"] == pytest.approx(160, abs=2)
    inputs = one.array("train", "inputs")
    assert inputs.dtype == np.float32
    assert np.isfinite(inputs).all()
    assert Network(one.facts["network"], inputs.shape[1:], 1)


def test_the_test_set_is_the_latest_rows(prepare, table, payments):
    labels = prepare(table, label="fraud", time="day").array("test", "labels")
    assert labels.tolist() == payments(400).fraud[-len(labels) :].tolist()


def test_a_test_file_changes_nothing_in_training(prepare, table, payments, tmp_path):
    found = []
    for seed in (1, 2):
        payments(100, seed).drop(columns="note").to_parquet(tmp_path / "b.parquet")
        found.append(prepare(table, label="fraud", drop=["note"], test_path=tmp_path / "b.parquet"))
    np.testing.assert_array_equal(*(each.array("train", "inputs") for each in found))
    assert [len(found[0].array(split, "inputs")) for split in ("train", "test")] == [400, 100]


def test_documents_lose_their_label(prepare, write_reports, tmp_path):
    path = write_reports(tmp_path / "a.jsonl", 80)
    prepared = prepare(path, "documents", label="verdict.bad", drop=["name"])
    schema = Schema.load(prepared.folder / "schema.json")
    assert schema.root.fields.keys() == {"calls", "size"}
    assert schema.folds  # as in `dtp fit`
    assert len(Documents(prepared.folder / "test")) == prepared.facts["counts"]["test"]["rows"]
    assert Hmil(schema, 1, **prepared.facts["network"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "city"}, r"a\.csv.*`positive:`"),
        ({"label": 8, "no_header": True}, r"'fraud' \(1\).*`positive:`"),
        ({"label": "fraud", "test_share": 25}, "such as 0.25"),
        ({"label": "fraud", "test_path": "none.csv"}, "no such file"),
        ({"label": "fraud", "test_path": "none.jsonl"}, "one format"),
        ({"label": "fraud", "group": "fraud"}, "`group:`"),
    ],
)
def test_bad_input(prepare, table, options, message):
    with pytest.raises(DataError, match=f"own_datasets: mine: .*{message}"):
        prepare(table, **options)
