import gzip
import hashlib
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

from data import cifar100, fashion_mnist, sources, svhn
from data.order import DataError
from data.prepared import Prepared, seal
from tests.datasets.packing import pack

OTHER_DATA = "other labels, inputs or layers than the paper's"


def sealed(module, order):
    return seal(order.folder, order.name, "arrays", module.prepare(order))


def load(order, name):
    return np.load(order.folder / f"{name}.npy")


@pytest.fixture
def fashion(order, monkeypatch):
    """An order for which the bundled subset has been placed by hand."""
    monkeypatch.setattr(fashion_mnist, "ROWS", fashion_mnist.SUBSET_ROWS)
    own = order("fashion_mnist")
    for path in fashion_mnist.SUBSET.glob("*.gz"):
        shutil.copy(path, own.downloads)
    return own


def test_the_bundled_subset_is_small_and_licensed():
    assert sum(path.stat().st_size for path in fashion_mnist.SUBSET.iterdir()) < 1_000_000
    assert "Copyright (c) 2017 Zalando SE" in (fashion_mnist.SUBSET / "NOTICE").read_text()


def test_fashion_mnist_mixes_packed_unpacked_and_downloaded_files(fashion, server, monkeypatch):
    packed = fashion.downloads / "t10k-labels-idx1-ubyte.gz"
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    absent = fashion.downloads / "train-labels-idx1-ubyte.gz"
    content = absent.read_bytes()
    absent.unlink()
    source = sources.Source(
        absent.name, (server.offer("a", content),), (hashlib.sha256(content).hexdigest(),)
    )
    monkeypatch.setitem(fashion_mnist.SOURCES, "train-labels-idx1", source)
    assert sealed(fashion_mnist, fashion).facts["caveat"] == OTHER_DATA
    # The classes begin with 9, 0, 0, 3, 0, 2.
    assert load(fashion, "train_labels")[:6].tolist() == [0, 1, 1, 0, 1, 0]
    assert load(fashion, "test_inputs").shape == (1000, 28, 28, 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda packed: packed[:-100],
        lambda packed: gzip.decompress(packed)[:-784],
        lambda _: (fashion_mnist.SUBSET / "t10k-images-idx3-ubyte.gz").read_bytes(),
    ],
    ids=["cut when packed", "cut when unpacked", "another shape"],
)
def test_a_spoilt_idx_file_is_named(fashion, spoil):
    path = fashion.downloads / "train-images-idx3-ubyte.gz"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(DataError, match=re.escape(str(path))):
        fashion_mnist.prepare(fashion)


@pytest.fixture
def cifar_files(monkeypatch):
    """Record r has coarse label 1, fine label r % 3, and a green pixel in row r, column 5."""
    monkeypatch.setattr(cifar100, "ROWS", {"train": 9, "test": 6})
    records = np.zeros((9, 3074), np.uint8)
    for row, record in enumerate(records):
        record[:2] = 1, row % 3
        record[2 + 1024 + 32 * row + 5] = 200
    return {"train.bin": records.tobytes(), "test.bin": records[:6].tobytes()}


@pytest.mark.parametrize("form", [".tar.gz", ".tar.xz", ".tar", ""])
def test_cifar100_in_every_form(order, cifar_files, form):
    own = order("cifar100")
    inside = {f"cifar-100-binary/{name}": content for name, content in cifar_files.items()}
    pack(own.downloads / f"cifar-100-binary{form}", inside)
    assert sealed(cifar100, own).facts["caveat"] == OTHER_DATA
    _, rows, columns, channels = np.nonzero(load(own, "train_inputs"))
    assert sorted(rows) == list(range(9))
    assert (set(columns), set(channels)) == ({5}, {1})
    assert load(own, "train_labels").tolist() == (rows % 3 == 1).tolist()


def test_cifar100_does_not_depend_on_the_order_of_a_copy(order, cifar_files):
    first, second = order("cifar100"), order("cifar100")
    pack(first.downloads, cifar_files)
    cifar100.prepare(first)
    train = cifar_files["train.bin"]
    pack(second.downloads, {"train.bin": train[3074:] + train[:3074]})
    cifar100.prepare(second)
    assert np.array_equal(load(first, "train_inputs"), load(second, "train_inputs"))


def test_cifar100_is_downloaded(order, cifar_files, server, monkeypatch, tmp_path):
    content = pack(tmp_path / "x.tar.gz", cifar_files).read_bytes()
    served = {"mirrors": (server.offer("a", content),)}
    source = replace(cifar100.SOURCE, **served, sha256=(hashlib.sha256(content).hexdigest(),))
    monkeypatch.setattr(cifar100, "SOURCE", source)
    assert sealed(cifar100, order("cifar100")).facts["counts"]["test"] == {
        "rows": 6,
        "positives": 2,
    }


@pytest.mark.parametrize(
    "test", [None, bytes(3074 * 5), bytes(3073 * 6), bytes(3074 * 7)], ids=type
)
def test_a_wrong_cifar100_file_is_named(order, cifar_files, test):
    own = order("cifar100")
    files = {"train.bin": cifar_files["train.bin"]} | ({"test.bin": test} if test else {})
    path = pack(own.downloads / "cifar-100-binary.tar.gz", files)
    with pytest.raises(DataError, match=r"test\.bin") as caught:
        cifar100.prepare(own)
    assert str(path) in str(caught.value)


@pytest.fixture
def house_numbers(order, monkeypatch):
    rows = {"train": 10, "extra": 23, "test": 12}
    monkeypatch.setattr(svhn, "ROWS", rows)
    monkeypatch.setattr(svhn, "_BLOCK", 8)
    own, random, written = order("svhn"), np.random.default_rng(0), {}
    for part, count in rows.items():
        written[part] = {
            "X": random.integers(0, 256, (32, 32, 3, count), dtype=np.uint8),
            "y": (np.arange(count)[:, None] % 10 + 1).astype(np.uint8),
        }
        savemat(own.downloads / f"{part}_32x32.mat", written[part], do_compression=True)
    return own, written


def test_svhn_trains_on_train_then_extra(house_numbers):
    own, written = house_numbers
    assert svhn.prepare(own).caveat == sources.UNOFFICIAL
    inputs = load(own, "train_inputs")
    assert np.array_equal(inputs[3], written["train"]["X"][..., 3])
    assert np.array_equal(inputs[10 + 22], written["extra"]["X"][..., 22])
    assert np.flatnonzero(load(own, "train_labels")).tolist() == [0, 10, 20, 30]
    assert np.flatnonzero(load(own, "test_labels")).tolist() == [0, 10]


@pytest.mark.parametrize(
    "change",
    [
        {"X": np.zeros((23, 32, 32, 3), np.uint8)},
        {"X": np.zeros((32, 32, 3, 23))},
        {"y": np.ones(22)},
        {"y": np.full(23, 11)},
    ],
    ids=["axes", "floats", "too few labels", "no digits"],
)
def test_an_svhn_file_of_the_wrong_shape_is_named(house_numbers, change):
    own, written = house_numbers
    savemat(own.downloads / "extra_32x32.mat", written["extra"] | change)
    with pytest.raises(DataError, match=r"extra_32x32\.mat"):
        svhn.prepare(own)


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("size", [0, 10, 100, 128, 140, 30_000, -20])
def test_a_truncated_svhn_file_is_named(house_numbers, size, compressed):
    own, written = house_numbers
    path = own.downloads / "extra_32x32.mat"
    savemat(path, written["extra"], do_compression=compressed)
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(DataError, match=r"extra_32x32\.mat"):
        svhn.prepare(own)


def test_every_class_is_a_task_on_the_same_inputs(fashion, order, cifar_files, house_numbers):
    sealed(fashion_mnist, fashion)
    assert Prepared(fashion.folder, 3).array("train", "labels")[:6].tolist() == [0, 0, 0, 1, 0, 0]

    pack((cifar := order("cifar100")).downloads, cifar_files)
    sealed(cifar100, cifar)
    two = Prepared(cifar.folder, 2)
    rows = np.nonzero(two.array("train", "inputs"))[1]
    assert two.array("train", "labels").tolist() == (rows % 3 == 2).tolist()

    zero = Prepared(sealed(svhn, house_numbers[0]).folder, 0)
    assert zero.facts["caveat"] == f"{sources.UNOFFICIAL}; another positive class (0)"
    assert np.flatnonzero(zero.array("train", "labels")).tolist() == [9, 19, 29]  # labelled 10
