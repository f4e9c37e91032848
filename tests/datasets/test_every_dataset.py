import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from data import DATASETS, fashion_mnist, open_tables, sources
from data.order import Order
from data.prepared import seal
from dtp.layers import initial_weights

NAMES = [name for name, dataset in DATASETS.items() if dataset.kind == "arrays"]


def prepare(order):
    module = importlib.import_module(DATASETS[order.name].module)
    return module, seal(order.folder, order.name, "arrays", module.prepare(order))


@pytest.mark.parametrize("name", NAMES)
def test_smoke_is_labelled_repeatable_and_learnable(order, name):
    module, prepared = prepare(order(name, smoke=True))
    expected = "a tiny subset" if name == "fashion_mnist" else "generated stand-in data"
    assert prepared.facts["caveat"] == expected
    assert prepared.facts["hash"] == prepare(order(name, smoke=True))[1].facts["hash"]
    inputs, labels = prepared.array("train", "inputs"), prepared.array("train", "labels")
    table = open_tables.TABLES.get(name)
    assert inputs.shape[1:] == ((table.columns,) if table else module.INPUT_SHAPE)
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
    module = importlib.import_module(DATASETS[name].module)
    weights = initial_weights(module.NETWORK, module.INPUT_SHAPE, seed=1)
    assert [array.shape for key, array in weights.items() if key.endswith("weight")] == shapes


def test_importing_a_dataset_needs_only_numpy():
    heavy = ["requests", "scipy", "sklearn", "pandas", "torch", "PIL", "tqdm"]
    modules = ", ".join(DATASETS[name].module for name in NAMES)
    code = f"import sys; sys.modules.update(dict.fromkeys({heavy})); import {modules}"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize(
    ("name", "file", "counts"),
    [
        ("fashion_mnist", "train-images-idx3-ubyte*", [60_000, 6_000, 10_000, 1_000]),
        ("cifar100", "cifar-100-binary*", [50_000, 500, 10_000, 100]),
        ("3a4_sample", "data_dense.zip", [4_652, 41, 1_542, 27]),
        ("cover", "*.npz", [55_179, 2_060, 18_394, 687]),
        ("magic", "*.npz", [14_265, 9_249, 4_755, 3_083]),
        ("bank", "*.npz", [30_891, 3_480, 10_297, 1_160]),
    ],
)
def test_the_real_data(tmp_path, name, file, counts):
    order = Order(name, tmp_path, tmp_path / "downloads")
    if not sources.find(order, file, system=[fashion_mnist.DEBIAN]):
        pytest.skip(f"DTP_DATA has no {name}")
    facts = prepare(order)[1].facts
    assert facts["caveat"] == ""
    found = facts["counts"]
    assert [found[split][key] for split in found for key in ("rows", "positives")] == counts
