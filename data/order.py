"""What a dataset's module is asked, and what it may answer.

The module has a function, `prepare(order: Order) -> Description`. It writes to `order.folder`:

    train_labels.npy, test_labels.npy    uint8, 1 for a positive
    train_inputs.npy, test_inputs.npy    uint8 (n, height, width, channels) or float32 (n, d)
    train_classes.npy, test_classes.npy  optionally, each row's class number, for further tasks
    train_validation.npy                 optionally, True for the rows that a search holds out
    test_<name>.npy                      optionally, any further column, such as `activity`

A dataset of JSON documents has `schema.json`, `train/` and `test/` in place of the inputs.
A module that downloads also has `fetch(order)`, which gets its files and prepares nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Order:
    name: str
    folder: Path  # exists, is locked, and keeps what an interrupted attempt wrote
    downloads: Path  # where this dataset's files are downloaded, or placed by hand
    smoke: bool = False  # make a tiny set in the real one's layout, offline
    options: Mapping[str, Any] = field(default_factory=dict)
    device: str = "cpu"


@dataclass(frozen=True)
class Description:
    network: Any  # a list of layers (dtp/layers.py); for documents, the options of the JSON model
    features: str  # as the `datasets` table shows them, such as "28 x 28 x 1"
    licence: str
    #: Why results on these data cannot stand beside the paper's, if the list of datasets does not
    #: already say so: "generated stand-in data", or "another backbone".
    caveat: str = ""
    #: What the data were made with, beside the dataset's own files, such as a network's weights.
    made_with: Mapping[str, Any] = field(default_factory=dict)
    positives: Any = None  # what makes a sample positive: with classes, the usual class's number
    #: A hash that names the inputs in place of their bytes, if those differ between processors.
    made_from: str = ""


def with_class_caveat(caveat: str, positive: int) -> str:
    return "; ".join(filter(None, [caveat, f"another positive class ({positive})"]))


class DataError(Exception):
    """A file is not what it should be. The message names it, and the remedy."""


class DataMissing(DataError):
    """A download failed. The message names the addresses and the folder for placing it by hand."""


class DataNotSupplied(DataError):
    """Only the user can supply the data, and has not. The message says how. It is no failure."""
