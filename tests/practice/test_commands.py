import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy import stats

from dtp import load, metrics
from dtp.detector.fitting.groups import find_copies
from dtp.detector.fitting.splits import split_for_threshold
from dtp.detector.neyman_pearson import exact_interval
from dtp.detector.tables.reading import read_table
from dtp.detector.tables.source import Source

FORMAT1 = Path(__file__).parent / "format1"
MODEL = FORMAT1 / "table.dtp"
QUICK = "fit a.csv --label fraud --out m.dtp --epochs 3"


def scored(dtp, model, file, options=""):
    result = dtp(f"score --out s.csv {options} --", model, file)
    assert result.status == 0, result.err
    return pd.read_csv("s.csv")


def held_out_rows(frame):
    positive = frame.fraud.to_numpy() == 1
    separate = find_copies([np.arange(len(frame))], positive)
    return split_for_threshold(positive, separate, 0.01, 0.05, 1).held_out


def test_fit_leads_with_what_the_saved_model_then_delivers(dtp, payments):
    payments(2000).to_csv("a.csv", index=False)
    payments(10_000, seed=1).to_parquet("new.parquet")
    result = dtp("fit a.csv --label fraud --out m.dtp")
    assert result.out.startswith("Catches ")
    assert "at most 1%, with probability 95%" in result.out.splitlines()[1]
    assert result.out.endswith("Saved the cross_entropy+trees model to m.dtp\n")
    with safe_open("m.dtp", "numpy") as file:
        report = json.loads(file.metadata()["model"])["report"]

    new = scored(dtp, "m.dtp", "new.parquet")
    assert new.id.tolist() == list(range(1, 10_001))
    # The threshold is one extreme score, which rounding moves, so the ranking shows the quality.
    assert metrics.tpr_at_fpr(new.fraud, new.score, 0.01) > 0.7  # other seeds: 0.82 to 0.85

    # The promise is about 95% of fits. What one fit must do is follow the rule that keeps it.
    own = scored(dtp, "m.dtp", "a.csv")
    held_out = own.iloc[held_out_rows(own)]
    assert held_out.flagged[held_out.fraud == 1].sum() == report["caught"]
    assert report["tpr_interval"] == list(exact_interval(report["caught"], held_out.fraud.sum()))
    negatives = held_out[held_out.fraud == 0]
    assert report["threshold"] == pytest.approx(negatives.score[negatives.flagged == 0].max())
    kept, one_more = stats.binom.cdf(negatives.flagged.sum() + np.arange(2), len(negatives), 0.01)
    assert kept <= 0.05 < one_more


def test_held_out_rows_influence_neither_the_encoding_nor_the_weights_nor_the_choice(dtp, payments):
    frame = payments(800)
    frame.to_csv("a.csv", index=False)
    before, weights = dtp(f"{QUICK} --json").json, load_file("m.dtp")
    held_out = held_out_rows(frame)
    frame.loc[held_out, ["amount", "city", "note"]] = 1e9, "Oslo", "unheard of"
    frame.to_csv("a.csv", index=False)
    after = dtp(f"{QUICK} --json").json
    assert before["comparison"] == after["comparison"]
    assert before["threshold"] != after["threshold"]
    np.testing.assert_equal(load_file("m.dtp"), weights)
    assert dtp(f"{QUICK} --json --seed 2").json["comparison"] != after["comparison"]


def test_a_small_file_gets_an_honest_result(dtp, payments):
    payments(60).to_csv("a.csv", index=False)
    report = dtp("fit a.csv --label fraud --out m.dtp --method cross-entropy --json").json
    negatives = report["rows"]["held_out"]["negatives"]
    assert report["promised_fpr"] == pytest.approx(1 - 0.05 ** (1 / negatives))
    assert "needs 299" in report["warnings"][0]
    assert [trial["method"] for trial in report["comparison"]] == ["cross_entropy"]
    new = scored(dtp, "m.dtp", FORMAT1 / "table.csv")
    assert metrics.auc(new.fraud, new.score) > 0.8  # other seeds: 0.91 to 0.96


def test_time_group_and_dropped_columns_are_not_inputs(dtp, payments):
    frame = payments(900).assign(customer=np.arange(900) // 3)
    frame.to_csv("a.csv", index=False)
    report = dtp(f"{QUICK} --time day --group customer --drop note City --json").json
    assert report["negatives"] <= 150  # half of the customers
    frame[["abroad", "amount", "balance"]].to_csv("b.csv", index=False)
    assert len(scored(dtp, "m.dtp", "b.csv")) == 900


def test_a_word_for_missing_and_codes_as_text_hold_for_later_files(dtp, payments):
    frame = payments(200).assign(zip=["1010", "2020"] * 99 + ["SW1", "SW2"])
    frame.to_csv("a.csv", index=False, na_rep="Unknown")
    frame.to_csv("b.csv", index=False)
    assert dtp(f"{QUICK} --missing unknown").status == 1
    assert dtp(f"{QUICK} --missing unknown --text zip").status == 0
    assert scored(dtp, "m.dtp", "a.csv").score.equals(scored(dtp, "m.dtp", "b.csv").score)


@pytest.mark.parametrize("kind", ["table.csv", "documents.jsonl"])
@pytest.mark.parametrize("version", ["format1", "format2"])
def test_a_model_of_an_earlier_format_still_gives_its_scores(dtp, version, kind):
    """These files stay as they are: a release that cannot pass has broken its users' models."""
    file = FORMAT1.with_name(version) / kind
    found = scored(dtp, file.with_suffix(".dtp"), file)
    expected = pd.read_csv(file.with_name(f"{file.stem}-scores.csv"))
    np.testing.assert_allclose(found.score, expected.score, rtol=1e-5, atol=1e-6)
    assert found.flagged.tolist() == expected.flagged.tolist()


def test_a_row_scores_the_same_wherever_it_stands(dtp, payments):
    frame = payments(12_000, seed=2)  # more than one chunk
    frame.to_csv("a.csv", index=False)
    whole = scored(dtp, MODEL, "a.csv").set_index("id").score
    for part in (frame.sample(1003, random_state=0), frame[11_000:11_001]):
        part.iloc[:, ::-1].rename(columns=str.upper).to_csv("b.csv", sep=";", decimal=",")
        assert scored(dtp, MODEL, "b.csv").score.tolist() == whole[part.id].tolist()


def test_formulas_stay_text_and_an_own_score_is_kept(dtp, payments):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-2.5", "-", "a=b"]
    payments(8).assign(note=notes, Score=7, **{"=x": 1}).to_csv("a.csv", index=False)
    found = scored(dtp, MODEL, "a.csv")
    assert found.note.tolist() == ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "'=1", "-2.5", "-", "a=b"]
    assert found.columns[-4:].tolist() == ["input_Score", "'=x", "score", "flagged"]


def test_a_failure_late_in_the_file_leaves_the_earlier_output(dtp, payments):
    Path("a.csv").write_text(payments(10_500).to_csv(index=False) + "1,,much,1,a,b,no,0\n")
    Path("s.csv").write_text("earlier")
    assert "row 10502, column 'amount'" in dtp("score", MODEL, "a.csv", "--out", "s.csv").err
    assert Path("s.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "s.csv"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit a.csv --label fraud --out a.csv", "would be overwritten"),
        ("fit a.csv --label fraud --out link", "would be overwritten"),
        ("fit a.csv --label fraud --out .", "is a folder"),
        ("fit a.csv --label fraud --out a.csv/m", "cannot be written"),
        ("fit b.csv --label fraud --out m", "no such file"),
        ("fit a.csv --label fraud --out m --fpr 5", "write 1% or 0.01"),
        ("fit a.csv --label fraud --out m --seed -1", "less than 0"),
        ("fit a.csv --label fraud --out m --drop town", "no column 'town'"),
        ("fit a.csv --label fraud --out m --positive 2", "no label is '2'"),
        ("fit a.csv --label fraud --out m --time city", "is not a date"),
        ("fit a.csv --label fraud --out m --time balance", "is no time"),
        ("fit a.csv --label fraud --out m --group fraud", "leave out --group"),
        ("fit a.csv --label id --positive 1 --out m", "none of its 1 positives"),
        ("score m.dtp a.csv --out m.dtp", "would be overwritten"),
        ("score m.dtp a.csv --out s.xlsx", "written as CSV"),
        ("score a.csv m.dtp --out s.csv", "not a model"),
        ("score cut.dtp a.csv --out s.csv", "damaged"),
        ("score later.dtp a.csv --out s.csv", "upgrade"),
        ("evaluate a.csv --label fraud --score balance", "is no score"),
        ("evaluate a.csv --label fraud --score city", "is text"),
        ("evaluate a.csv --label fraud --score amount --flagged id", "not a flag"),
        ("evaluate a.csv --label fraud --score amount --roc r.txt", ".png"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(dtp, payments, command, message):
    payments(100).to_csv("a.csv", index=False)
    Path("link").symlink_to("a.csv")
    Path("m.dtp").write_bytes(MODEL.read_bytes())
    Path("cut.dtp").write_bytes(MODEL.read_bytes()[:-9])
    save_file(load_file(MODEL), "later.dtp", {"format": "4", "model": "{}"})
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = dtp(command)
    assert result.status
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_evaluate(dtp):
    negatives, positives = [9, 7, 5, *[0] * 7], [10, 8, 7, 6]
    frame = pd.DataFrame({"y": [0] * 10 + [1] * 4, "p": negatives + positives})
    frame.assign(alarm=frame.p > 7).to_json("a.jsonl", orient="records", lines=True)
    command = "evaluate a.jsonl --label y --score p --fpr 20% --flagged alarm --roc r.png --json"
    assert dtp(command).json == {
        "positives": 4,
        "negatives": 10,
        "fpr": 0.2,
        "tpr_at_fpr": 1.0,
        "precision": 4 / 6,
        "threshold": 5.0,
        "tpr_at_top": 0.5,
        "auc": 35.5 / 40,
        "flagged": {
            "true_positives": 2,
            "tpr": 0.5,
            "tpr_interval": list(exact_interval(2, 4)),
            "false_positives": 1,
            "fpr": 0.1,
            "fpr_interval": list(exact_interval(1, 10)),
        },
    }
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    several = dtp("evaluate --fpr 0 10% 1 a.jsonl --label y --score p --json").json
    found = [(each["fpr"], each["threshold"], each["precision"]) for each in several]
    assert found == [(0, 9, 1), (0.1, 7, 2 / 3), (1, None, 4 / 14)]


def test_threshold(dtp):
    scores = [*range(1000), *range(900, 1100)]
    frame = pd.DataFrame({"y": [0] * 1000 + [1] * 200, "p": scores})
    frame.to_csv("a.csv", index=False)
    one = dtp("threshold a.csv --label y --score p --json").json
    # P(Binomial(1000, 1%) <= k) is 0.029 for k = 4 and 0.066 for 5, so 4 negatives may lie above.
    assert (one["threshold"], one["promised_fpr"], one["tpr"]) == (995.0005, 0.01, 104 / 200)
    assert one["tpr_interval"] == list(exact_interval(104, 200))
    same, short = dtp("threshold a.csv --label y --score p --fpr 0.01 0.001 --json").json
    assert same == one
    assert short["promised_fpr"] == pytest.approx(1 - 0.05 ** (1 / 1000))
    assert "needs 2,995" in short["warnings"][0]
    assert "above 995.0005." in dtp("threshold a.csv --label y --score p").out


@pytest.mark.parametrize("command", ["threshold", "evaluate"])
@pytest.mark.parametrize("score", [-np.inf, np.inf])
def test_an_infinite_threshold_is_valid_json(dtp, command, score):
    frame = pd.DataFrame({"y": [0] * 400 + [1] * 40, "p": [score] * 400 + [0.0] * 40})
    frame.to_csv("a.csv", index=False)
    printed = dtp(f"{command} a.csv --label y --score p --json").out
    assert json.loads(printed, parse_constant=pytest.fail)["threshold"] == score


def test_threshold_counts_copies_once_but_not_ties(dtp, payments):
    frame = payments(600)
    pd.concat([frame] * 3).to_csv("a.csv", index=False)
    frame.assign(tied=frame.amount // 100)[["fraud", "tied", "day"]].to_csv("b.csv", index=False)
    for options in ("a.csv --score amount", "b.csv --score tied"):
        found = dtp(f"threshold {options} --label fraud --json").json
        assert found["negatives"] == (frame.fraud == 0).sum()


def test_evaluate_threshold_and_the_scoring_of_tables_do_not_import_torch(tmp_path):
    out = str(tmp_path / "s.csv")
    commands = [
        ["score", str(MODEL), str(FORMAT1 / "table.csv"), "--out", out],
        ["evaluate", out, "--label", "fraud", "--score", "score"],
        ["threshold", out, "--label", "fraud", "--score", "score"],
    ]
    failed = f"any(map(dtp.cli.main, {commands})) or 'torch' in sys.modules"
    code = f"import sys, dtp.cli; sys.exit({failed})"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def test_reproduce_gets_its_arguments_untouched(dtp, monkeypatch):
    received = []
    monkeypatch.setattr("dtp.cli.reproduce.main", lambda words: received.extend(words) or 7)
    assert dtp("reproduce --help -- --cores all").status == 7
    assert received == ["--help", "--", "--cores", "all"]


def test_a_documents_date_scores_the_same_in_every_spelling(dtp, payments):
    def written(frame, style):
        frame = frame.assign(day=pd.to_datetime(frame.day).dt.strftime(style))
        frame[["day", "amount", "fraud"]].to_json("a.jsonl", orient="records", lines=True)
        return "a.jsonl"

    written(frame := payments(300), "%Y-%m-%d")
    assert dtp("fit a.jsonl --label fraud --fpr 0.1 --method cross_entropy --out m.dtp").status == 0
    frame.loc[3, "day"] = None
    expected = scored(dtp, "m.dtp", written(frame, "%Y-%m-%d")).score.to_numpy()
    for style in "%d %b %Y", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%Y-%m-%dT01:00:00+01:00":
        assert scored(dtp, "m.dtp", written(frame, style)).score.tolist() == expected.tolist()
    documents = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    np.testing.assert_allclose(load("m.dtp").score(documents), expected, rtol=1e-6)
    later = frame.assign(day="2031-07-19")
    assert scored(dtp, "m.dtp", written(later, "%Y-%m-%d")).score.tolist() != expected.tolist()
    written(frame.assign(day="2024-02-01"), "%d/%m/%Y")
    assert "pass --dates day-first or month-first" in dtp("score m.dtp a.jsonl --out s.csv").err


def test_nested_documents(dtp, write_reports):
    write_reports(Path("a.jsonl"), 300)
    fit = "fit a.jsonl --label verdict.bad --drop name --fpr 0.1 --epochs 6 --out m.dtp --json"
    assert dtp(fit).json["tpr"] > 0.9
    lines = write_reports(Path("b.jsonl"), 70, seed=1).read_text().splitlines()
    new = scored(dtp, "m.dtp", "b.jsonl")
    assert new.name.tolist() == [f"r{i}" for i in range(70)]
    assert dtp("evaluate s.csv --label verdict.bad --score score --json").json["auc"] > 0.99

    # Neither its neighbours, its label nor a dropped key moves a document's score.
    others = [{key: json.loads(line)[key] for key in ("calls", "size")} for line in lines[:40:-1]]
    Path("c.json").write_text(json.dumps(others, indent=2))
    assert scored(dtp, "m.dtp", "c.json").score.tolist() == new.score[:40:-1].tolist()

    Path("d.jsonl").write_text('{"other": 1}\n')
    assert "none of the keys" in dtp("score m.dtp d.jsonl --out s.csv").err
    assert "fitted on JSON" in dtp("score m.dtp s.csv --out t.csv").err
    for line, message in (("{", "not valid JSON"), ("7", "an object"), ("{}", "is no label")):
        Path("a.jsonl").write_text("\n".join([*lines, line]))
        assert all(words in dtp(fit).err for words in ("a.jsonl, line 71", message))


def test_repeated_rows_count_once_toward_the_promise(dtp, payments):
    pd.concat([payments(300)] * 4).assign(id=range(1200)).to_csv("a.csv", index=False)
    result = dtp(f"{QUICK} --json")
    assert "900 of its rows are copies" in result.err
    assert 4 * result.json["negatives"] == result.json["rows"]["held_out"]["negatives"]
    assert result.json["promised_fpr"] > 0.02


def test_repeated_documents_count_once_and_a_path_may_enter_a_list(dtp, write_reports):
    Path("a.jsonl").write_text(write_reports(Path("a.jsonl"), 60).read_text() * 3)
    fit = "fit a.jsonl --out m.dtp --epochs 1 --method cross_entropy --label"
    assert "120 of its rows are copies" in dtp(f"{fit} verdict.bad --drop calls.path").err
    assert list(load("m.dtp").scorer.schema.root.fields["calls"].items.fields) == ["name"]
    assert "lies in a list" in dtp(f"{fit} calls.name").err


def test_a_column_that_gives_the_label_away_is_named(dtp, payments):
    frame = payments(400)
    fraud, noise = frame.fraud == 1, np.arange(400) % 3
    frame.assign(
        loss=frame.fraud * frame.amount,
        outcome=np.where(fraud, np.array([*"abc"])[noise], np.array([*"xyz"])[noise]),
        refund=frame.day.where(fraud),
        constant=1,
    ).to_csv("a.csv", index=False)
    [warning] = [each for each in dtp(f"{QUICK} --json").json["warnings"] if "leak" in each]
    assert warning.startswith("'loss', 'outcome', 'refund' alone")


@pytest.mark.parametrize(
    ("positive", "negatives", "options"),
    [("23:45", ["9:05", "1:30 PM"], ""), ("NA", ["", "EU"], ""), ("NA", ["EU"], "--text x")],
)
def test_times_and_the_text_na_are_inputs(dtp, positive, negatives, options):
    cells = [positive] * 100 + negatives * 300
    pd.DataFrame({"x": cells, "fraud": np.arange(len(cells)) < 100}).to_csv("a.csv", index=False)
    assert dtp(f"{QUICK} --epochs 30 --method cross_entropy --json {options}").json["tpr"] == 1
    unseen = "23:50" if ":" in positive else ""
    one, other = load("m.dtp").scorer.encoding.apply(table_of([positive, unseen]))
    assert np.allclose(one, other, atol=0.1) == (":" in positive)


def table_of(cells):
    pd.DataFrame({"x": cells, "y": 1}).to_csv("b.csv", index=False)
    return read_table(Source(Path("b.csv")), ["x"])


def test_a_file_without_a_header(dtp, payments):
    frame = payments(200).drop(columns="id").replace({"fraud": {0: "ok", 1: "bad"}})
    frame.to_csv("a.csv", index=False, header=False)
    fit = "fit a.csv --positive bad --out m.dtp --epochs 1 --label"
    assert all("--no-header" in dtp(fit, label).err for label in ("7", "ok"))
    assert "Read 200 rows" in dtp(fit, "7", "--no-header").err
    assert scored(dtp, "m.dtp", "a.csv", "--no-header")["7"].tolist() == frame.fraud.tolist()
    for command in ("evaluate", "evaluate --no-header", "threshold --no-header"):
        found = dtp(f"{command} s.csv --label 7 --positive bad --score score --json").json
        assert found["positives"] == (frame.fraud == "bad").sum()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--negative BENIGN a.csv", 6),
        ("a.csv --negative benign scan", 3),
        ("--positive DoS Bot a.csv", 3),
        ("a.csv --positive DoS --positive Scan", 4),
        ("a.csv --positive dos bot scan --negative benign", 6),
        ("a.csv --positive dos bot --negative benign", "row 5, column 'y': 'Scan' is given for"),
        ("a.csv --negative benign worm", "no label is 'worm'"),
        ("a.csv --negative benign dos bot scan", "one class"),
    ],
)
def test_either_class_may_be_given_by_several_labels(dtp, options, expected):
    labels = ["DoS", "Bot", "Bot", "Scan", "Scan", "Scan", *["BENIGN"] * 4]
    pd.DataFrame({"y": labels, "p": range(10, 0, -1)}).to_csv("a.csv", index=False)
    result = dtp(f"evaluate {options} --label y --score p --json")
    assert expected in result.err if result.status else result.json["positives"] == expected


@pytest.mark.parametrize(
    ("label", "options"), [(0, ""), ("ok", "--negative ok"), ("ok", "--positive bad")]
)
def test_a_threshold_needs_only_negatives(dtp, label, options):
    pd.DataFrame({"y": label, "p": range(299)}).to_csv("a.csv", index=False)
    command = f"threshold a.csv --label y --score p {options}"
    found = dtp(f"{command} --json").json
    assert (int(found["threshold"]), found["promised_fpr"], found["tpr"]) == (298, 0.01, None)
    assert dtp(command).out.startswith("There are no positives")


@pytest.mark.parametrize("file", ["a.csv", "a.jsonl"])
def test_a_word_that_gives_the_label_away_is_named(dtp, payments, file):
    frame, words = payments(400), np.array(["chargeback", "refund", "cleared", "paid"])
    outcome = words[np.arange(400) % 2 + 2 * (1 - frame.fraud)]
    frame["case"] = [f"the case {i} of {i % 7} was {word}" for i, word in enumerate(outcome)]
    frame.to_csv("a.csv", index=False)
    frame.assign(case=frame.case.str.split()).to_json("a.jsonl", orient="records", lines=True)
    fit = f"fit {file} --label fraud --out m.dtp --epochs 1 --method cross_entropy --json"
    [warning] = [each for each in dtp(fit).json["warnings"] if "leak" in each]
    assert warning.startswith("'case' alone")


def test_trees_catch_sharp_rules_and_score_a_row_wherever_it_stands(dtp):
    x = np.random.default_rng(0).lognormal(size=(14_000, 8))
    rules = ((x[:, 0] > 2) & (x[:, 1] < 0.6)) | ((x[:, 2] > 1.2) & (x[:, 2] < 1.4))
    frame = pd.DataFrame(x.round(4)).add_prefix("x").assign(fraud=rules)
    frame[:3000].to_csv("a.csv", index=False)
    frame[3000:].to_csv("new.csv", index=False)  # more than one chunk
    assert dtp(f"{QUICK} --json --method cross_entropy").json["tpr"] < 0.6
    report = dtp(f"{QUICK} --json").json
    assert [each["method"] for each in report["comparison"]] == [
        "cross_entropy+trees",
        "cross_entropy",
        "trees",
    ]
    new = scored(dtp, "m.dtp", "new.csv")
    assert new.flagged[new.fraud].mean() > 0.9
    assert (new.score > report["threshold"]).tolist() == new.flagged.tolist()
    for part in (new.sample(50, random_state=0), new[-1:], new[:0]):
        part[frame.columns].to_csv("b.csv", index=False)
        assert scored(dtp, "m.dtp", "b.csv").score.tolist() == part.score.tolist()


def test_the_kept_model_is_the_sum_of_the_network_and_the_trees(dtp, payments):
    payments(600).to_csv("a.csv", index=False)
    assert dtp(f"{QUICK} --epochs 30 --json").json["method"] == "cross_entropy+trees"
    model, new = load("m.dtp"), payments(20, seed=1)
    network = dict(model.scorer.weights)
    trees = {"trees": network.pop("trees")}
    parts = [replace(model, scorer=replace(model.scorer, weights=w)) for w in (network, trees)]
    assert all(np.ptp(part.score(new)) > 1 for part in parts)
    assert model.score(new).tolist() == sum(part.score(new) for part in parts).tolist()
