"""Each class against the rest, as a view of one prepared folder."""

import numpy as np
import pytest

from data import DATASETS
from data.order import DataError, Description
from data.preparation import prepare
from data.prepared import Prepared, save_split, seal
from dtp.records.files import DamagedError, read_json, write_json


def smoke(order, name, **options):
    return prepare(order(name, smoke=True, options=options), DATASETS[name].module, "arrays")


@pytest.mark.parametrize("name", [name for name, listed in DATASETS.items() if listed.classes])
def test_the_listed_classes_are_the_tasks(order, name):
    usual, classes = smoke(order, name), DATASETS[name].classes
    tasks = [Prepared(usual.folder, positive) for positive in range(classes)]
    assert (sum(task.array("test", "labels") for task in tasks) == 1).all()
    assert [task.facts == usual.facts for task in tasks].count(True) == 1
    assert DATASETS[name].usual == usual.facts["positives"]
    assert {task.facts["hash"] for task in tasks} == {usual.facts["hash"]}
    with pytest.raises(DataError, match=f"positive={classes} lacks a class"):
        Prepared(usual.folder, classes)


def test_a_view_and_its_folder_have_the_labels_of_their_class(order):
    usual = smoke(order, "fashion_mnist")
    view = usual.task({"positive": 6})
    assert view.facts["caveat"] == "a tiny subset; another positive class (6)"
    with view.task_folder() as folder:
        for split in "train", "test":
            expected = usual.array(split, "classes") == 6
            assert view.facts["counts"][split]["positives"] == expected.sum()
            assert np.array_equal(view.array(split, "labels"), expected)
            assert np.array_equal(Prepared(folder).array(split, "labels"), expected)
            assert np.array_equal(
                Prepared(folder).array(split, "inputs"), view.array(split, "inputs")
            )
    view.verify()


def test_a_dataset_without_classes_has_one_task(order):
    with pytest.raises(DataError, match="no numbered classes"):
        Prepared(smoke(order, "magic").folder, 0)


def test_damage_to_the_classes_is_noticed(order):
    data = smoke(order, "fashion_mnist")
    np.save(data.folder / "test_classes.npy", data.array("test", "classes")[::-1].copy())
    with pytest.raises(DamagedError):
        data.verify()


def test_other_classes_give_a_new_dataset_another_hash(order):
    hashes = set()
    for classes in np.array([[0, 1, 2], [0, 2, 1]]):
        folder = order("new").folder
        for split in "train", "test":
            save_split(folder, split, classes == 0, inputs=np.eye(3), classes=classes)
        hashes.add(
            seal(folder, "new", "arrays", Description([], "", "", positives=0)).facts["hash"]
        )
    assert len(hashes) == 2


def test_a_folder_whose_hash_is_its_only_checksum_still_opens(order):
    folder = smoke(order, "magic").folder
    facts = read_json(folder / "dataset.json")
    del facts["checksum"], facts["made_from"]
    write_json(folder / "dataset.json", facts)
    Prepared(folder).verify()
    np.save(folder / "test_labels.npy", np.zeros(3))
    with pytest.raises(DamagedError):
        Prepared(folder).verify()
