"""What turns a model's inputs into scores. The scorer of JSON documents is in documents.py."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dtp.detector.fitting.dense import dense_scores
from dtp.detector.tables.decimal_marks import DecimalMarks
from dtp.detector.tables.drift import DriftCounts
from dtp.detector.tables.features import Encoding
from dtp.detector.tables.reading import stream_table
from dtp.detector.tables.source import Source
from dtp.detector.tables.table import CHUNK_ROWS, Table
from dtp.records.records import Arrays

Scores = NDArray[np.float32]
Scored = Iterator[tuple[Table, Scores]]


class Scorer(Protocol):
    """Scoring also counts, in `drift`, the inputs that are missing, unseen or out of range."""

    @property
    def weights(self) -> Arrays: ...

    def to_json(self) -> dict[str, Any]: ...

    def score_file(self, source: Source, drift: DriftCounts) -> Scored:
        """The file's rows in order, a chunk at a time, with their scores."""

    def score_data(self, source: Source, data: Any, drift: DriftCounts) -> Scores:
        """The scores of a DataFrame, or of a list of documents."""


@dataclass(frozen=True)
class TableScorer:
    encoding: Encoding
    weights: Arrays

    def to_json(self) -> dict[str, Any]:
        return {"kind": "table", "columns": self.encoding.to_json()}

    def score_file(self, source: Source, drift: DriftCounts) -> Scored:
        for table in stream_table(source, self.encoding.names):
            yield table, self.scores(table, drift)

    def score_data(self, source: Source, data: Any, drift: DriftCounts) -> Scores:
        import pandas as pd

        from dtp.detector.tables.parquet import frame_columns

        columns = frame_columns(source, pd.DataFrame(data))
        head = {name: cells[:CHUNK_ROWS] for name, cells in columns.items()}
        marks = DecimalMarks(head, source.decimal, ".")
        return self.scores(Table(source, columns, np.arange(len(data)), marks), drift)

    def scores(self, table: Table, drift: DriftCounts) -> Scores:
        return dense_scores(self.weights, self.encoding.apply(table, drift))
