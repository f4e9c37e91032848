"""What `dtp fit` saves: one safetensors file. docs/command-line.md describes it."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from dtp.fitting.dense import dense_scores
from dtp.neyman_pearson import Threshold
from dtp.records import Arrays, write_arrays
from dtp.tables.features import Encoding
from dtp.tables.reading import stream_table
from dtp.tables.source import InputError, Source
from dtp.tables.table import Table

FORMAT = "1"

Scored = Iterator[tuple[Table, NDArray[np.float32]]]


class Scorer(Protocol):
    @property
    def weights(self) -> Arrays: ...

    def to_json(self) -> dict[str, Any]: ...

    def score_file(self, source: Source) -> Scored:
        """The file's rows in order, a chunk at a time, with their scores."""


@dataclass(frozen=True)
class TableScorer:
    encoding: Encoding
    weights: Arrays

    def to_json(self) -> dict[str, Any]:
        return {"kind": "table", "columns": self.encoding.to_json()}

    def score_file(self, source: Source) -> Scored:
        for table in stream_table(source, self.encoding.names):
            yield table, dense_scores(self.weights, self.encoding.apply(table))


@dataclass(frozen=True)
class Model:
    scorer: Scorer
    threshold: Threshold
    missing: list[str]  # the words of `--missing`, which hold for later files too
    report: dict[str, Any]  # what `fit` measured; scoring does not read it

    def save(self, path: Path) -> None:
        content = {
            "inputs": self.scorer.to_json(),
            "threshold": asdict(self.threshold),
            "missing": self.missing,
            "report": self.report,
        }
        metadata = {"format": FORMAT, "model": json.dumps(content, allow_nan=False)}
        write_arrays(path, self.scorer.weights, metadata)

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file; give what `dtp fit --out` wrote")
        try:
            with safe_open(path, framework="numpy") as file:
                metadata, names = file.metadata() or {}, file.keys()
                text, found = metadata["model"], metadata["format"]
                weights = {name: file.get_tensor(name) for name in names}
            if found != FORMAT:
                raise InputError(
                    f"{path} has format {found}, but this release reads format {FORMAT}; "
                    "upgrade deeptoppush"
                )
            content = json.loads(text)
            scorer, threshold = _scorer(content["inputs"], weights), content["threshold"]
            return cls(scorer, Threshold(**threshold), content["missing"], content["report"])
        except (SafetensorError, KeyError, TypeError, json.JSONDecodeError):
            raise InputError(
                f"{path} is not a model, or is damaged; give first what `dtp fit --out` wrote, "
                "and then the file to score"
            ) from None


def _scorer(inputs: dict[str, Any], weights: Arrays) -> Scorer:
    if inputs["kind"] == "table":
        return TableScorer(Encoding.from_json(inputs["columns"]), weights)
    from dtp.fitting.documents import DocumentScorer  # only this kind needs torch

    return DocumentScorer.from_json(inputs, weights)
