"""EDOS (Kirk, Yin, Vidgen and Röttger 2023): sexist posts against the rest.

The posts are offensive, so only their features are kept.
"""

import csv

import numpy as np

from data import backbones, sources
from data.generated import smoke_data
from data.order import Description, Order
from data.prepared import save_split

DEFAULT_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384  # with the default backbone
LICENCE = "CC0"
PARTS = {"train": ("train", "dev"), "test": ("test",)}
SOURCE = sources.Source(
    "edos_labelled_aggregated.csv",
    (
        "https://raw.githubusercontent.com/rewire-online/edos"
        "/b1f1fbcca9d42de0395432ada8fcfb5c35f68c77/data/edos_labelled_aggregated.csv",
    ),
    ("607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b",),
)


def prepare(order: Order) -> Description:
    if order.smoke:
        smoke_data.save_vectors(order.folder, WIDTH, seed=2023)
        return Description(backbones.NETWORK, str(WIDTH), LICENCE, smoke_data.CAVEAT)
    with sources.obtain(SOURCE, order).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = {}
    for split, parts in PARTS.items():
        own = [row for row in rows if row["split"] in parts]
        save_split(order.folder, split, np.array([row["label_sexist"] == "sexist" for row in own]))
        texts[split] = [row["text"] for row in own]
    backbone = backbones.load(order, DEFAULT_BACKBONE, text=True)
    return backbones.save_features(order, backbone, texts, LICENCE)


def fetch(order: Order) -> None:
    sources.obtain(SOURCE, order)
    backbones.load(order, DEFAULT_BACKBONE, text=True)
