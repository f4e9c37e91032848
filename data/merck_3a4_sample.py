"""About every eighth molecule of 3A4, as Merck published it. It is not the paper's split."""

from pathlib import Path

from data import sources
from data.merck import molecule_tables, molecules
from data.order import Description, Order

LICENCE = "GPL-3.0"
FILES = {"train": "training.csv", "test": "test.csv"}
ROWS = {"train": 4_652, "test": 1_542}
DESCRIPTORS = 9_491

SOURCE = sources.Source(
    "data_dense.zip",
    (
        "https://raw.githubusercontent.com/Merck/DeepNeuralNet-QSAR"
        "/73fefc6813a0d495844364ff58c1615b48921b61/data_dense.zip",
    ),
    ("78d85b417eb9d3418e0211b3570ec68c7303f396f31cb951f6fd16dfa366f334",),
)


def prepare(order: Order) -> Description:
    if order.smoke:
        return molecules.prepare_stand_in(order.folder, LICENCE, seed=1)
    tables = molecule_tables.read_members(fetch(order), FILES, "Act_3A4")
    caveat = molecules.check_shape(tables, ROWS, DESCRIPTORS)
    return Description(molecules.NETWORK, molecules.save(order.folder, tables), LICENCE, caveat)


def fetch(order: Order) -> Path:
    path = sources.find_container(order, [SOURCE.name], FILES["train"])
    return path or sources.obtain(SOURCE, order)
