import hashlib
import io
from dataclasses import replace

import numpy as np
import pytest

from data import open_tables
from data.order import DataMissing


@pytest.fixture
def prepared(order, server, monkeypatch):
    """Serves 400 rows sorted by class, which come in equal pairs, as the named table."""

    def prepare(name, spoil=b""):
        numbers = np.arange(400) // 2
        content, table = io.BytesIO(), open_tables.TABLES[name]
        np.savez(content, X=np.column_stack([numbers**2, np.full(400, 7)]), y=numbers >= 160)
        checksum = hashlib.sha256(content.getvalue()).hexdigest()
        monkeypatch.setitem(open_tables.TABLES, name, replace(table, sha256=checksum))
        address = server.offer(table.file, content.getvalue() + spoil)
        monkeypatch.setattr(open_tables, "_SITE", address.rpartition("/")[0])
        own = order(name)
        assert open_tables.prepare(own).caveat == ""
        return {path.stem: np.load(path) for path in own.folder.iterdir()}

    return prepare


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [("bank", [240, 60], [80, 20]), ("magic", [60, 240], [20, 80]), ("cover", [60, 60], [20, 20])],
)
def test_a_quarter_of_each_class_is_tested_and_never_trained_on(prepared, name, train, test):
    arrays = prepared(name)
    assert np.bincount(arrays["train_labels"]).tolist() == train
    assert np.bincount(arrays["test_labels"]).tolist() == test
    assert not set(arrays["train_inputs"][:, 0]) & set(arrays["test_inputs"][:, 0])


def test_the_scaling_knows_only_the_training_set(prepared):
    arrays = prepared("bank")
    np.testing.assert_allclose(arrays["train_inputs"].mean(axis=0), [0, 0], atol=1e-6)
    np.testing.assert_allclose(arrays["train_inputs"].std(axis=0), [1, 0], atol=1e-6)
    assert abs(arrays["test_inputs"][:, 0].mean()) > 1e-3


def test_another_file_is_refused(prepared):
    with pytest.raises(DataMissing, match="wrong checksum"):
        prepared("bank", spoil=b"x")
