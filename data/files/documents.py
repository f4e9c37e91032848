"""Preparing a dataset of JSON documents, in three passes and bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from data.files.progress import progress
from data.order import DataError
from data.prepared import save_split
from dtp.hmil.extraction import extract
from dtp.hmil.inference import infer_schema

Labelled = Iterable[tuple[Any, int]]
#: Pairs of a document and its label: a list, or a function that streams them afresh at each call.
Stream = Labelled | Callable[[], Labelled]


def save_documents(folder: Path, train: Stream, test: Stream, *, fold: bool = False) -> None:
    """Write the labels, the schema of the training documents, and both sets extracted with it.

    `fold` is as in `infer_schema`. It changes the data's hash, by which runs are compared.
    """
    try:
        first_labels: list[int] = []
        schema = infer_schema(_documents(train, first_labels, "Inferring the schema"), fold=fold)
        schema.save(folder / "schema.json")
        for split, stream in (("train", train), ("test", test)):
            labels: list[int] = []
            extract(_documents(stream, labels, f"Extracting {split}"), schema, folder / split)
            if split == "train" and labels != first_labels:
                raise DataError(
                    "the training documents changed between two passes; leave the file alone "
                    "meanwhile, and give a list or a function, not an iterator"
                )
            save_split(folder, split, np.array(labels))
    except ValueError as error:
        raise DataError(str(error)) from None


def _documents(stream: Stream, labels: list[int], activity: str) -> Iterator[Any]:
    for document, label in progress(
        stream() if callable(stream) else stream, activity, "documents"
    ):
        if label not in (0, 1):
            raise DataError(f"document {len(labels) + 1} has the label {label!r}; give 0 or 1")
        labels.append(int(label))
        yield document
