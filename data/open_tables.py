"""Three of UCI's tables, in the numeric form that ADBench (Han et al. 2022) gave them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import sources
from data.generated import smoke_data
from data.order import Description, Order
from data.prepared import save_split
from dtp.detector.fitting.dense import LAYERS

LICENCE = "BSD-2-Clause"
TEST_SHARE = 0.25
SPLIT_SEED = 0
_SITE = (
    "https://raw.githubusercontent.com/Minqi824/ADBench"
    "/3dac8221081e190f157d78e93bfa8867f90d0965/adbench/datasets/Classical"
)


@dataclass(frozen=True)
class Table:
    file: str
    sha256: str
    columns: int
    positive_label: int = 1
    negatives_step: int = 1  # every so many negatives are kept


TABLES = {
    # Thinned, so that its runs and records stay small.
    "cover": Table(
        "10_cover.npz",
        "945a097c3542ae81a551bf1c06dcad78a755d94f84fcaf1d60687e42d1a656df",
        columns=10,
        negatives_step=4,
    ),
    # The telescope looks for gamma rays, which ADBench labels as normal.
    "magic": Table(
        "22_magic.gamma.npz",
        "0be375984d7af9ea7a63b12206c240840d8b7daa3607021c5fb8756407dd86f1",
        columns=10,
        positive_label=0,
    ),
    "bank": Table(
        "5_campaign.npz",
        "74dd4d0072d6c6f1aabab63bc102f9633454f32bb936fa9bcfbd38f9f2386bcd",
        columns=62,
    ),
}


def prepare(order: Order) -> Description:
    from dtp.detector.fitting.splits import divide

    table = TABLES[order.name]
    rows, positive = _stand_in(table) if order.smoke else read_table(fetch(order), table)
    # A row that was trained on must not be tested on, so equal rows stay together.
    groups = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    test, train = divide(positive, [(TEST_SHARE, TEST_SHARE)], SPLIT_SEED, groups=groups)
    mean, spread = rows[train].mean(axis=0), rows[train].std(axis=0)
    inputs = ((rows - mean) / np.where(spread > 0, spread, 1)).astype(np.float32)
    for split, own in (("train", train), ("test", test)):
        save_split(order.folder, split, positive[own], inputs=inputs[own])
    caveat = smoke_data.CAVEAT if order.smoke else ""
    return Description(LAYERS, str(rows.shape[1]), LICENCE, caveat)


def fetch(order: Order) -> Path:
    table = TABLES[order.name]
    source = sources.Source(table.file, (f"{_SITE}/{table.file}",), (table.sha256,))
    return sources.obtain(source, order)


def read_table(path: Path, table: Table) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    with np.load(path) as arrays:
        rows, positive = arrays["X"].astype(np.float64), arrays["y"] == table.positive_label
    kept = positive.copy()
    kept[np.flatnonzero(~positive)[:: table.negatives_step]] = True
    return rows[kept], positive[kept]


def _stand_in(table: Table) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    random = np.random.default_rng(int(table.sha256[:8], 16))
    positive = smoke_data.labels(round(smoke_data.ROWS["test"] / TEST_SHARE), random)
    return random.standard_normal((len(positive), table.columns)) + positive[:, None], positive
