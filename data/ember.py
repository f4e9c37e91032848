"""EMBER 2018 (Anderson and Roth 2018): static features of Windows programs, as nested JSON.

It is the public stand-in for the paper's malware reports, which are proprietary.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from data import sources
from data.files import archives
from data.files.documents import save_documents
from data.generated import generated_ember, smoke_data
from data.order import DataError, Description, Order
from dtp.hmil.reading import read_stream

# Without dropout, only one negative needs a gradient.
NETWORK: dict[str, Any] = {"width": 64, "dropout": 0.0}
SOURCE = sources.Source(
    "ember_dataset_2018_2.tar.bz2",
    ("https://ember.elastic.co/ember_dataset_2018_2.tar.bz2",),
    ("b6052eb8d350a49a8d5a5396fbe7d16cf42848b86ff969b77464434cf2997812",),
)
FILES = {"train": [f"train_features_{i}.jsonl" for i in range(6)], "test": ["test_features.jsonl"]}
ROWS = {"train": 600_000, "test": 200_000}
UNLABELLED = -1
NOT_FEATURES = ("label", "avclass", "sha256", "md5", "appeared")  # avclass is the malware's family


def prepare(order: Order) -> Description:
    if order.smoke:
        save_documents(order.folder, _generated(156, (0, 1), 1), _generated(160, (0, 0, 1), 0))
        return Description(NETWORK, "nested JSON", "MIT", smoke_data.CAVEAT)
    stream = partial(_labelled, fetch(order))
    save_documents(order.folder, partial(stream, "train"), partial(stream, "test"))
    whole = all(len(np.load(order.folder / f"{s}_labels.npy")) == ROWS[s] for s in ROWS)
    return Description(NETWORK, "nested JSON", "MIT", "" if whole else sources.UNOFFICIAL)


def fetch(order: Order) -> Path:
    # The unpacked folder saves three passes through bzip2.
    return sources.find(order, "ember2018") or sources.obtain(SOURCE, order)


def features(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in NOT_FEATURES}


def _labelled(path: Path, split: str) -> Iterator[tuple[Any, int]]:
    for name, stream in archives.named_members(path, FILES[split]):
        for line, row in read_stream(stream, f"{path}/{name}"):
            label = row.get("label") if isinstance(row, dict) else None
            if label not in (0, 1, UNLABELLED):
                raise DataError(
                    f"{path}/{name}, line {line}: the label is not 1, 0 or -1; get the file again"
                )
            if label != UNLABELLED:
                yield features(row), label


def _generated(count: int, labels: tuple[int, ...], seed: int) -> list[tuple[Any, int]]:
    return [(features(row), row["label"]) for row in generated_ember.rows(count, labels, seed)]
