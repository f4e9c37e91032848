import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from data import DATASETS, colour_network, fashion_mnist, imagenet, merck, open_tables, sources
from data.order import Order
from data.prepared import seal
from dtp.trainer.networks import Network

NAMES = [name for name, dataset in DATASETS.items() if dataset.kind == "arrays"]
SLOW = pytest.mark.slow
ROOT = Path(__file__).parents[2]
NETWORKS = {
    "fashion_mnist": fashion_mnist,
    "imagenet": imagenet,
    **dict.fromkeys(["cifar100", "svhn"], colour_network),
    **dict.fromkeys(["3a4", "3a4_sample"], merck),
}
#: Users' runs are compared with the published ones by these.
PUBLISHED = {
    "3a4_sample": "8937108bb420dd6d",
    "bank": "3892896a9400eb7c",
    "cifar100": "accbbf961dd40b53",
    "cover": "c8de02cd000a119d",
    "fashion_mnist": "06e8505f1acbf151",
    "magic": "3bd2ff394059b4bc",
}


def prepare(order):
    module = importlib.import_module(DATASETS[order.name].module)
    return seal(order.folder, order.name, "arrays", module.prepare(order))


@pytest.mark.parametrize("name", NAMES)
def test_smoke_is_labelled_repeatable_and_learnable(order, name):
    prepared = prepare(order(name, smoke=True))
    expected = "a tiny subset" if name == "fashion_mnist" else "generated stand-in data"
    assert prepared.facts["caveat"] == expected
    assert prepared.facts["hash"] == prepare(order(name, smoke=True)).facts["hash"]
    inputs, labels = prepared.array("train", "inputs"), prepared.array("train", "labels")
    table = open_tables.TABLES.get(name)
    if name in NETWORKS:
        assert inputs.shape[1:] == NETWORKS[name].INPUT_SHAPE
        assert prepared.facts["network"] == NETWORKS[name].NETWORK
    else:
        assert inputs.shape[1:] == (table.columns if table else 384,)
    assert inputs.dtype == (np.uint8 if inputs.ndim == 4 else np.float32)
    assert prepared.has("test", "activity") == name.startswith("3a4")
    assert prepared.has("test", "pretrained") == (name == "imagenet")

    direction = inputs[labels == 1].mean(axis=0) - inputs[labels == 0].mean(axis=0)
    scores = np.tensordot(prepared.array("test", "inputs"), direction, direction.ndim)
    positive = prepared.array("test", "labels") == 1
    assert (~positive).sum() >= 100
    assert (scores[positive, None] > scores[~positive]).mean() > 0.75


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("fashion_mnist", [(20, 1, 5, 5), (50, 20, 5, 5), (500, 800), (1, 500)]),
        ("cifar100", [(64, 3, 3, 3), (128, 64, 3, 3), (128, 128, 3, 3), (1, 2048)]),
        ("svhn", [(64, 3, 3, 3), (128, 64, 3, 3), (128, 128, 3, 3), (1, 2048)]),
        ("3a4", [(50, 100), (50,), (25, 50), (25,), (1, 25)]),
        ("imagenet", [(1, 1280)]),
    ],
)
def test_the_networks_are_the_papers(name, shapes):
    module = NETWORKS[name]
    weights = Network(module.NETWORK, module.INPUT_SHAPE, seed=1).state_dict()
    assert [array.shape for key, array in weights.items() if key.endswith("weight")] == shapes


def test_importing_a_dataset_needs_only_numpy():
    heavy = ["requests", "scipy", "sklearn", "pandas", "torch", "PIL", "tqdm"]
    modules = ", ".join(DATASETS[name].module for name in NAMES)
    code = f"import sys; sys.modules.update(dict.fromkeys({heavy})); import {modules}"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


@pytest.mark.parametrize(
    ("name", "file", "counts"),
    [
        ("fashion_mnist", "train-images-idx3-ubyte*", [60_000, 6_000, 10_000, 1_000]),
        pytest.param("cifar100", "cifar-100-binary*", [50_000, 500, 10_000, 100], marks=SLOW),
        pytest.param("3a4_sample", "data_dense.zip", [4_652, 41, 1_542, 27], marks=SLOW),
        ("cover", "*.npz", [55_179, 2_060, 18_394, 687]),
        ("magic", "*.npz", [14_265, 9_249, 4_755, 3_083]),
        ("bank", "*.npz", [30_891, 3_480, 10_297, 1_160]),
    ],
)
def test_the_real_data(tmp_path, name, file, counts):
    order = Order(name, tmp_path, tmp_path / "downloads")
    if not sources.find(order, file):
        pytest.skip(f"DTP_DATA has no {name}")
    facts = prepare(order).facts
    assert facts["caveat"] == ""
    assert facts["hash"].startswith(PUBLISHED[name])
    found = facts["counts"]
    assert [found[split][key] for split in found for key in ("rows", "positives")] == counts


def test_the_validation_rows_of_a_built_in_dataset_are_those_of_the_published_searches(order):
    data = prepare(order("fashion_mnist", smoke=True))
    held, labels = data.validation_mask(), data.array("train", "labels")
    assert np.flatnonzero(held)[:8].tolist() == [2, 5, 8, 23, 24, 33, 34, 43]
    assert np.array_equal(data.task({"positive": 6}).validation_mask(), held)
    assert np.bincount(labels[held]).tolist() == np.rint(np.bincount(labels) / 5).tolist()
