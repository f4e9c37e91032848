"""Training and scoring on JSON documents, through `dtp.hmil`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import torch
from tqdm import tqdm

from dtp.detector.fitting import Options
from dtp.detector.fitting.methods import Task, train_network
from dtp.detector.fitting.model import Scored, Scores
from dtp.detector.fitting.splits import Split
from dtp.detector.tables.document_dates import DateKeys, date_keys, with_plain_dates
from dtp.detector.tables.documents import numbered_documents, without
from dtp.detector.tables.drift import MISSING, OUT_OF_RANGE, UNSEEN, DriftCounts
from dtp.detector.tables.labelled import Labelled
from dtp.detector.tables.parquet import frame_table
from dtp.detector.tables.reading import stream_table
from dtp.detector.tables.source import InputError, Source, listed
from dtp.hmil import Documents, Hmil, Schema, extract, infer_schema
from dtp.hmil.folding import fold
from dtp.hmil.schema import Node
from dtp.records.records import Arrays
from dtp.sampling import Rows

BATCH_SIZE = 32
WIDTH = 32
DROPOUT = 0.3
CHECKED_ITEMS = 5  # of each list, for drift


@dataclass(frozen=True)
class DocumentScorer:
    schema: Schema
    width: int
    label: str  # copied to the scores' file, wherever it is nested
    hidden: Sequence[str]
    dates: DateKeys
    weights: Arrays

    def to_json(self) -> dict[str, Any]:
        own = {"width": self.width, "label": self.label, "hidden": list(self.hidden)}
        schema = {"schema": self.schema.root.to_json(), "folds": self.schema.folds}
        return {"kind": "documents", **schema, **own, "dates": self.dates}

    @classmethod
    def from_json(cls, saved: dict[str, Any], weights: Arrays) -> Self:
        schema = Schema(Node.from_json(saved["schema"]), folds=saved.get("folds", False))
        own = saved["width"], saved["label"], saved["hidden"], saved.get("dates", {})
        return cls(schema, *own, weights)

    def score_file(self, source: Source, drift: DriftCounts) -> Scored:
        if not source.holds_documents:
            raise source.error("the model was fitted on JSON documents; give it a .jsonl file")
        documents = (without(document, self.hidden) for _, document in numbered_documents(source))
        for table in stream_table(source, [self.label]):
            plain = with_plain_dates(islice(documents, len(table)), table, self.dates)
            yield table, self.scores(source, plain, drift)

    def score_data(self, source: Source, data: Any, drift: DriftCounts) -> Scores:
        if hasattr(data, "iterrows"):  # a DataFrame has a gap where a document lacks a key
            data = [row.dropna().to_dict() for _, row in data.astype(object).iterrows()]
        if not all(isinstance(document, dict) for document in data):
            raise source.error("each document must be a dict")
        folded = ({fold(str(key)): value for key, value in each.items()} for each in data)
        table = frame_table(source, [{key: each.get(key) for key in self.dates} for each in folded])
        documents = (without(each, self.hidden) for each in data)
        return self.scores(source, with_plain_dates(documents, table, self.dates), drift)

    def scores(self, source: Source, documents: Iterable[Any], drift: DriftCounts) -> Scores:
        """In float64 and then rounded, so that a score does not depend on its neighbours."""
        network = Hmil(self.schema, width=self.width)
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        network.double().eval()

        def checked() -> Iterator[Any]:
            known = self.schema.root.fields.keys()
            for document in documents:
                if known and known.isdisjoint(map(self.schema.spelling.key, document)):
                    source.note(
                        f"a document has none of the keys {listed(known)}, and counts as empty"
                    )
                drift.rows += 1
                drift.counts.update(set(self._drift(self.schema.root, document, "")))
                yield document

        with _extracted(source, checked(), self.schema) as extracted, torch.no_grad():
            if not len(extracted):
                return np.empty(0, np.float32)
            blocks = torch.arange(len(extracted)).split(BATCH_SIZE)
            return torch.cat([network(extracted.fetch(rows)) for rows in blocks]).float().numpy()

    def _drift(self, node: Node, value: Any, path: str) -> Iterator[tuple[str, str]]:
        if value is None or value == "":
            yield path, MISSING
        elif isinstance(value, dict) and (value or node.fields):
            fields = {self.schema.spelling.key(k): v for k, v in value.items()}
            for key, child in node.fields.items():
                yield from self._drift(child, fields.get(key), f"{path}.{key}" if path else key)
            if value and not (node.fields or node.entries):
                yield path, UNSEEN
        elif isinstance(value, list) and value:
            if node.items:
                for item in value[:CHECKED_ITEMS]:
                    yield from self._drift(node.items, item, path)
            elif not node.vector:
                yield path, UNSEEN
        elif node.leaf is None:
            yield path, UNSEEN
        else:
            meant = self.schema.spelling.value(value)
            if isinstance(meant, float) and (knots := node.leaf.knots):
                inner = knots[1:-1] if len(knots) > 8 else knots  # the ends may be outliers
                if not inner[0] <= meant <= inner[-1]:
                    yield path, OUT_OF_RANGE
            elif meant not in node.leaf.categories:
                yield path, UNSEEN


def train_documents(
    data: Labelled, split: Split, options: Options
) -> tuple[DocumentScorer, dict[str, Any]]:
    table, dates = date_keys(data.source, data.roles.hidden)

    def documents(rows: Rows, doing: str) -> Iterable[Any]:
        plain = with_plain_dates(data.documents(rows), table.take(np.sort(rows)), dates)
        return tqdm(plain, doing, len(rows), mininterval=1)

    schema = infer_schema(documents(split.train, "schema"))
    everything = documents(np.arange(len(data.positive)), "extraction")
    with _extracted(data.source, everything, schema) as extracted:
        task = Task(
            network=lambda: Hmil(schema, options.seed, width=WIDTH, dropout=DROPOUT),
            fetch=extracted.fetch,
            batch_size=BATCH_SIZE,
            epochs=10,
            enough_steps=800,
            lr=2e-3,
            continued_lr=1e-3,
            penalties=(1e-4,),
        )
        choice, report = train_network(task, data.positive, split, options)
    roles = data.roles
    return DocumentScorer(schema, WIDTH, roles.label, roles.hidden, dates, choice.weights), report


@contextmanager
def _extracted(source: Source, documents: Iterable[Any], schema: Schema) -> Iterator[Documents]:
    with TemporaryDirectory(prefix="dtp-", ignore_cleanup_errors=True) as folder:
        try:
            extract(documents, schema, Path(folder))
        except ValueError as error:  # only the reader's own errors name the file
            raise error if isinstance(error, InputError) else source.error(str(error)) from None
        yield Documents(folder)
