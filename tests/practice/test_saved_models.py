"""A saved model on later files: in Python, on inputs that have drifted, and when damaged."""

import json
import signal
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtp import load
from dtp.cli import main
from dtp.detector.fitting.model import TableScorer

FORMAT1 = Path(__file__).parent / "format1"


def fitted(data, *options):
    model = data.with_suffix(".dtp")
    quick = ["--method", "cross_entropy", "--epochs", "8", "--out", str(model)]
    assert main(["fit", str(data), *options, *quick]) == 0
    return model


@pytest.fixture(scope="module")
def model(payments, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    payments(1500).to_csv(path, index=False)
    return fitted(path, "--label", "fraud")


@pytest.fixture(scope="module")
def json_model(write_reports, tmp_path_factory):
    path = write_reports(tmp_path_factory.mktemp("documents") / "a.jsonl", 300)
    return fitted(path, "--label", "verdict.bad", "--drop", "name", "--fpr", "0.1")


@pytest.fixture
def reports(write_reports, tmp_path):
    return write_reports(tmp_path / "a.jsonl", 100, seed=1).read_text()


def score(dtp, model, file="a.csv"):
    result = dtp("score --out s.csv", model, file)
    assert result.status == 0, result.err
    return pd.read_csv("s.csv", dtype={"score": np.float32}), result.err


@pytest.mark.filterwarnings("error")
def test_python_gives_what_the_command_gives(dtp, model, json_model, payments, reports):
    frame, documents = payments(300, seed=1), list(map(json.loads, reports.splitlines()))
    frame.to_csv("a.csv", index=False)
    typed = frame.assign(day=pd.to_datetime(frame.day), city=frame.city.astype("category"))
    mixed = frame.assign(amount=[str(v) if i % 2 else v for i, v in enumerate(frame.amount)])
    for path, file, forms in (
        (model, "a.csv", [frame, typed, mixed, frame.to_dict("records")]),
        (json_model, "a.jsonl", [documents, pd.DataFrame(documents)]),
    ):
        expected, _ = score(dtp, path, file)
        for data in forms:
            assert load(path).score(data).tolist() == expected.score.tolist()
            assert load(path).flag(data).tolist() == expected.flagged.tolist()
    assert documents == list(map(json.loads, reports.splitlines()))
    with pytest.raises(ValueError, match="no column 'amount'"):
        load(model).score(frame.drop(columns="amount"))


DRIFTS = {
    "'amount' lies outside": lambda f: f.assign(amount=f.amount * 100),
    "'balance' is missing": lambda f: f.assign(balance=np.nan),
    "'city' has a value that the model does not know": lambda f: f.assign(city=f.city.str[:2]),
    "'day' is missing": lambda f: f.assign(day=f.day[::2]),
    "of the rows are flagged": lambda f: f[f.fraud == 0],
}


@pytest.mark.parametrize("warning", DRIFTS)
def test_drift_is_named(dtp, model, payments, warning):
    frame = DRIFTS[warning](payments(500, seed=1))
    frame.to_csv("a.csv", index=False)
    assert warning in score(dtp, model)[1]
    with pytest.warns(UserWarning) as caught:
        load(model).flag(frame)
    assert any(warning in str(each.message) for each in caught)


@pytest.mark.parametrize("rows", [1, 5, 50, 5000])
def test_a_fresh_sample_gets_no_warning(dtp, model, payments, rows):
    payments(rows, seed=rows).to_csv("a.csv", index=False)
    assert score(dtp, model)[1] == ""


def test_documents_fold_case_and_their_drift_is_named(dtp, json_model, reports):
    expected, notes = score(dtp, json_model, "a.jsonl")
    assert notes == ""
    Path("a.jsonl").write_text(reports.replace('"calls"', '" Calls"').replace("write", "ＷRITE "))
    assert score(dtp, json_model, "a.jsonl")[0].score.equals(expected.score)
    for old, new, warning in (
        ('"calls"', '"events"', "'calls' is missing"),
        ('"read"', '"load"', "'calls.name' has a value"),
        ('"size": ', '"size": 1000', "'size' lies outside"),
    ):
        Path("a.jsonl").write_text(reports.replace(old, new))
        assert warning in score(dtp, json_model, "a.jsonl")[1]


def test_damage_is_noticed(model, tmp_path):
    whole, old = model.read_bytes(), (FORMAT1 / "table.dtp").read_bytes()
    for content in (
        whole[:-1] + bytes([whole[-1] ^ 1]),
        whole.replace(b'\\"delta\\": 0.05', b'\\"delta\\": 0.06'),
        whole.replace(b"sha256", b"sha257"),
        old[:-4] + b"\xff" * 4,
        old[:-500] + bytes(500),
    ):
        (tmp_path / "m.dtp").write_bytes(content)
        with pytest.raises(ValueError, match="is damaged"):
            load(tmp_path / "m.dtp")


def test_a_total_gets_a_note_and_a_file_without_rows_a_header(dtp, model, json_model, payments):
    text = payments(5).to_csv(index=False)
    Path("a.csv").write_text(text + "Total,,12345.6,,,,,\n")
    assert "row 7 looks like a total" in score(dtp, model)[1]
    Path("a.csv").write_text(text.splitlines()[0])
    payments(5)[:0].to_parquet("a.parquet")
    for file in ("a.csv", "a.parquet"):
        found, _ = score(dtp, model, file)
        assert (len(found), list(found)) == (0, [*payments(5), "score", "flagged"])
    Path("a.jsonl").touch()
    assert score(dtp, json_model, "a.jsonl")[0].empty


def test_what_score_escaped_reads_back_as_it_was(dtp, model, payments):
    frame = payments(100).rename(columns={"fraud": "=y"}).replace({"=y": {0: "-ve", 1: "+ve"}})
    frame.to_csv("a.csv", index=False)
    assert set(score(dtp, model)[0]["'=y"]) == {"'+ve", "'-ve"}
    result = dtp("evaluate s.csv --label =y --score score --positive +ve --json").json
    assert result["positives"] == payments(100).fraud.sum()


def test_a_replaced_file_keeps_its_mode_and_a_kill_leaves_nothing(
    dtp, model, payments, monkeypatch
):
    payments(5).to_csv("a.csv", index=False)
    Path("s.csv").touch(0o600)
    score(dtp, model)
    assert stat.S_IMODE(Path("s.csv").stat().st_mode) == 0o600
    monkeypatch.setattr(TableScorer, "scores", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert dtp("score --out t.csv", model, "a.csv").status == 128 + signal.SIGTERM
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "s.csv"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
