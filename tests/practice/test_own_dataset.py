import json

import numpy as np
import pandas as pd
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


def noise(rows, seed=0):
    """Labels that nothing predicts, and a column `key` by which a row can be told."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=["key", "b", "c"])
    return frame.assign(n=random.integers(0, 9, rows), y=random.integers(0, 2, rows))


@pytest.mark.parametrize("form", ["the same", "saved again", "with new stamps"])
def test_rows_of_the_test_file_are_left_out_of_training(prepare, tmp_path, capsys, form):
    train = noise(400)
    test = pd.concat([train[100:200], noise(50, 1)])
    if form == "saved again":
        test = test.astype({"n": float}).rename(columns=str.upper).iloc[:, ::-1]
    elif form == "with new stamps":
        train["at"], test["at"] = 7 * np.arange(400), 9000 + np.arange(150)
    train.to_csv(tmp_path / "a.csv", index=False)
    test.to_csv(tmp_path / "b.csv", index=False)
    data = prepare(tmp_path / "a.csv", label="y", test_path=tmp_path / "b.csv")
    assert data.array("train", "labels").tolist() == train.y.drop(range(100, 200)).tolist()
    assert data.facts["counts"]["test"]["rows"] == 150
    assert "the test file has them or their group: 100" in capsys.readouterr().err


def test_documents_of_the_test_file_are_left_out_of_training(prepare, tmp_path):
    rows = [json.dumps({"y": row.pop("y"), "x": row}) for row in noise(100).to_dict("records")]
    (tmp_path / "a.jsonl").write_text("\n".join(rows[:80]))
    (tmp_path / "b.jsonl").write_text("\n".join(rows[50:]))
    data = prepare(tmp_path / "a.jsonl", "documents", label="y", test_path=tmp_path / "b.jsonl")
    assert data.array("train", "labels").tolist() == noise(100).y[:50].tolist()


def test_groups_of_the_test_file_are_left_out_of_training(prepare, tmp_path):
    noise(200).assign(g=[*np.arange(190) // 10, *[None] * 10]).to_csv(
        tmp_path / "a.csv", index=False
    )
    options = {"label": "y", "group": "g", "test_path": tmp_path / "b.csv"}
    for columns, rows in ({"g": ["3", "4.0", "", "77"] * 10}, 180), ({}, 200):
        noise(40, 1).assign(**columns).to_csv(tmp_path / "b.csv", index=False)
        assert prepare(tmp_path / "a.csv", **options).facts["counts"]["train"]["rows"] == rows


def test_rows_that_are_equal_by_chance_stay_in_training(prepare, tmp_path):
    for name, seed in ("a.csv", 0), ("b.csv", 1):
        (noise(400, seed) > 0.5).astype(int).to_csv(tmp_path / name, index=False)
    data = prepare(tmp_path / "a.csv", label="y", test_path=tmp_path / "b.csv")
    assert data.facts["counts"]["train"]["rows"] == 400


def test_a_copy_of_the_training_file_is_no_test_file(prepare, table, tmp_path):
    (tmp_path / "b.csv").write_bytes(table.read_bytes())
    with pytest.raises(DataError, match=r"b\.csv.*repeats the training rows"):
        prepare(table, label="fraud", test_path=tmp_path / "b.csv")


@pytest.mark.parametrize("has_test_file", [False, True])
@pytest.mark.parametrize("bond", ["group", "copies"])
def test_a_search_keeps_groups_and_copies_together(prepare, tmp_path, bond, has_test_file):
    rows, options = noise(100).loc[np.arange(500) % 100], {}
    if bond == "group":
        rows, options = rows.assign(g=rows.index, c=noise(500, 1).c.array), {"group": "g"}
    if has_test_file:
        noise(50, 2).to_csv(options.setdefault("test_path", tmp_path / "b.csv"), index=False)
    rows.to_csv(tmp_path / "a.csv", index=False)
    data = prepare(tmp_path / "a.csv", label="y", **options)
    held, key = data.validation_mask(), data.array("train", "inputs")[:, 0]
    assert 0.2 <= held.mean() < 0.25
    assert len(set(key)) == len(key) / 5
    assert not set(key[held]) & set(key[~held])


def test_a_search_validates_on_the_latest_training_rows(prepare, tmp_path):
    rows = noise(400).assign(t=np.arange(400)[::-1])
    rows.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    held = prepare(tmp_path / "a.jsonl", "documents", label="y", time="t").validation_mask()
    assert 0.2 <= held.mean() < 0.3
    assert held[: held.sum()].all()


def test_a_search_without_a_class_to_spare_says_so(prepare, tmp_path):
    rows = noise(200).assign(t=range(200), y=[1] + [0] * 198 + [1])
    rows.to_csv(tmp_path / "a.csv", index=False)
    data = prepare(tmp_path / "a.csv", label="y", time="t")
    with pytest.raises(DataError, match="cannot spare both classes"):
        data.validation_mask()
