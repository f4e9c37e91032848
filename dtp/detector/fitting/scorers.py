"""What turns a table into scores. `DocumentScorer` does the same for JSON documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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


@dataclass(frozen=True)
class TableScorer:
    """Scoring also counts, in `drift`, the inputs that are missing, unseen or out of range."""

    encoding: Encoding
    weights: Arrays  # of the network, of the trees, or of both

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
        inputs, network = self.encoding.apply(table, drift), dict(self.weights)
        scores = np.zeros(len(inputs), np.float32)
        if network.pop("trees", None) is not None and len(inputs):
            scores += self._trees(inputs[:, self.encoding.for_trees])
        return scores + dense_scores(network, inputs) if network else scores

    @cached_property
    def _trees(self) -> Any:
        from dtp.detector.fitting.trees import load_trees  # slow, and not every model has trees

        return load_trees(self.weights["trees"])
