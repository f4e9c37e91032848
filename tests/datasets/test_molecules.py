import gzip
import io
from dataclasses import replace

import numpy as np
import pytest

from data import merck
from data.files import molecule_tables
from data.order import DataError, DataMissing
from tests.datasets.packing import pack

RANDOM = np.random.default_rng(0)
COLUMNS = {"train": list(range(1, 11)), "test": [12, 11, 10, 9, 5, 4, 3]}
COUNTS = {"train": RANDOM.poisson(np.arange(13), (200, 13)), "test": RANDOM.poisson(4, (100, 13))}
for split, counts in COUNTS.items():
    counts[:, [column not in COLUMNS[split] for column in range(13)]] = 0
ACTIVITY = {"train": np.linspace(4, 7, 200).round(4), "test": np.linspace(4, 7, 100).round(4)}
# The top 1% of 300 would be three molecules, but a tie makes it five.
ACTIVITY["train"][[3, 50, 60]] = 8, 7.3359, 7.3359
ACTIVITY["test"][[7, 9]] = 7.3359, 7.9


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *rows]).encode()


def merck_files():
    return {
        f"supplement/{name}": table(
            ["MOLECULE", "Act", *(f"D_{column}" for column in COLUMNS[split])],
            [
                ["M_1", activity, *counts[COLUMNS[split]]]
                for activity, counts in zip(ACTIVITY[split], COUNTS[split], strict=True)
            ],
        )
        for split, name in merck.FILES.items()
    }


def combined_file(split, rows):
    lines = [["M_0", 1.5, "", *[9] * 13]]  # a molecule of another task
    lines += [["M_1", "", ACTIVITY[split][row], *COUNTS[split][row]] for row in rows]
    header = ["Molecule", "CB1", "3A4", *(f"D_{column:05d}" for column in range(13))]
    return gzip.compress(table(header, lines))


def offer(server, monkeypatch, combined):
    for (part, source), answer in zip(merck.COMBINED.items(), combined, strict=True):
        mirrors = (server.offer(part, answer),)
        monkeypatch.setitem(merck.COMBINED, part, replace(source, mirrors=mirrors))


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(merck, "COMPONENTS", 4)
    monkeypatch.setattr(merck, "DESCRIPTORS", 12)
    for name in ("ROWS", "SAMPLE_ROWS"):
        monkeypatch.setattr(merck, name, {"train": 200, "test": 100})


def assert_prepared(folder):
    """The components are those of a plain SVD of the training set alone."""
    mean = COUNTS["train"].mean(axis=0)
    axes = np.linalg.svd(COUNTS["train"] - mean)[2][:4]
    axes *= np.sign(axes[range(4), np.abs(axes).argmax(axis=1)])[:, None]
    for split, positives in {"train": [3, 50, 60], "test": [7, 9]}.items():
        inputs = np.load(folder / f"{split}_inputs.npy")
        np.testing.assert_allclose(inputs, (COUNTS[split] - mean) @ axes.T, atol=5e-4)
        assert np.flatnonzero(np.load(folder / f"{split}_labels.npy")).tolist() == positives
    assert np.array_equal(np.load(folder / "test_activity.npy"), ACTIVITY["test"])


@pytest.mark.parametrize("form", ["ci500747n_si_002.zip", "ci500747n_si_002", "."])
def test_3a4_placed_by_hand(order, form):
    own = order("3a4")
    pack(own.downloads / form, merck_files() | {"CB1_test_disguised.csv": b"another task"})
    description = merck.prepare(own)
    assert (description.features, description.caveat) == ("12, reduced to 4", "")
    assert_prepared(own.folder)


def test_the_sample_takes_the_activity_of_3a4(order):
    own = order("3a4_sample")
    files = {}
    for name, content in zip(["training.csv", "test.csv"], merck_files().values(), strict=True):
        content = content.replace(b"MOLECULE,Act", b"Molname,Act_2C9,Act_3A4")
        files[name] = content.replace(b"M_1", b"CYP_cmp1,9.9").replace(b"D_", b"CYP_ft00")
    pack(own.downloads / "data_dense.zip", files)
    merck.prepare(own)
    assert_prepared(own.folder)


def test_deepchems_tables_are_checked_and_give_the_same_data(order, server, monkeypatch):
    parts = [("train", range(200)), ("test", range(30)), ("test", range(30, 100))]
    whole, *others = (combined_file(*part) for part in parts)
    offer(server, monkeypatch, [whole, *others])
    server.offer("training", whole[:-50], whole[:500] + b"x" + whole[501:], whole)
    for own in (order("3a4"), order("3a4")):
        merck.prepare(own)
        assert_prepared(own.folder)
    assert server.asked == {"training": 3, "test1": 1, "test2": 1}


def test_without_either_source_both_are_named(order, server, monkeypatch):
    offer(server, monkeypatch, [404] * 3)
    own = order("3a4")
    with pytest.raises(DataMissing) as caught:
        merck.prepare(own)
    for address in (merck.SUPPLEMENT, *(each.mirrors[0] for each in merck.COMBINED.values())):
        assert address in str(caught.value)
    assert str(own.downloads) in str(caught.value)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda text: text[:-6], r"line 101: D_\d is 'nan'"),
        (lambda text: text + b"M_1" + b",1" * 9, "Expected 9 fields"),
        (lambda text: text[: text.rindex(b"M_1")], "99 molecules, where there should be 100"),
        (lambda text: text.replace(b"D_3", b"D_4"), "descriptor twice"),
        (lambda text: text.replace(b"Act", b"Value"), "the column Act"),
        (lambda text: text.replace(b"7.9,", b"nan,"), "line 11: Act is 'nan'"),
        (lambda text: text[:-2] + b"x\n", "line 101: D_3 is 'x'"),
        (lambda _: b"", "should begin with a header"),
    ],
)
def test_a_wrong_table_is_named(order, spoil, reason):
    own, files = order("3a4"), merck_files()
    name = "supplement/3A4_test_disguised.csv"
    pack(own.downloads / "ci500747n_si_002.zip", files | {name: spoil(files[name])})
    with pytest.raises(DataError, match=f"3A4_test_disguised.csv in .*002.zip.*{reason}"):
        merck.prepare(own)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfAct,MOLECULE,D_2,D_7\r\n4.5,a,0,3\r\n\r\n,,,\r\n6,b,1,0\r\n",
        b'"","MOLECULE","Act","D_2","D_7"\n"1","a,b",4.5,0.0,3.0\n"2","c",6,1,0',
        b"MOLECULE; ACT ;D_2;D_7\n\xe9; 4.5;0;3\nb;6; 1; 0\n",
    ],
    ids=["Excel", "R", "semicolons"],
)
def test_tables_that_were_saved_again(content):
    found = molecule_tables.read(io.BytesIO(content), "t.csv", "Act")
    assert (found.descriptors, found.activity.tolist()) == ([2, 7], [4.5, 6])
    assert found.counts.toarray().tolist() == [[0, 3], [1, 0]]


def test_another_number_of_descriptors_is_a_caveat(order):
    own, files = order("3a4"), merck_files()
    name = "supplement/3A4_test_disguised.csv"
    pack(
        own.downloads / "ci500747n_si_002.zip", files | {name: files[name].replace(b"D_3", b"D_99")}
    )
    assert merck.prepare(own).caveat == "13 descriptors in place of 12"


def test_a_few_missing_molecules_are_a_caveat(order):
    own, files = order("3a4"), merck_files()
    name = "supplement/3A4_training_disguised.csv"
    pack(own.downloads, files | {name: files[name][: files[name].rindex(b"M_1")]})
    assert merck.prepare(own).caveat == "199 train molecules in place of 200"
