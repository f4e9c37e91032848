"""What `dtp fit` saves: one safetensors file. docs/command-line.md describes it."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from dtp.detector.fitting.dense import dense_scores
from dtp.detector.neyman_pearson import Threshold
from dtp.detector.tables.drift import DriftCounts, is_clearly_above
from dtp.detector.tables.features import Encoding
from dtp.detector.tables.parquet import frame_table
from dtp.detector.tables.reading import stream_table
from dtp.detector.tables.source import InputError, Source
from dtp.detector.tables.table import Table
from dtp.records.records import Arrays, write_arrays

FORMAT, READABLE_FORMATS = "3", ("1", "2", "3")
MOST_DRIFT_WARNINGS = 10
#: A share of flags is far from the expected one if it is this many times as large or as small.
FLAG_RATIO = 2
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
        return self.scores(frame_table(source, data), drift)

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


@dataclass(frozen=True, repr=False)
class Model:
    scorer: Any  # a `TableScorer` or a `DocumentScorer`
    threshold: Threshold
    missing: list[str]  # the words of `--missing`, which hold for later files too
    report: dict[str, Any]  # what `fit` measured
    drift: DriftCounts | None  # of the held-out rows; format 1 has none

    def score(self, data: Any, *, decimal: str | None = None, dates: str | None = None) -> Scores:
        """The scores of a DataFrame or a list of documents, as `dtp score` gives them."""
        if isinstance(data, str | os.PathLike | dict) or not hasattr(data, "__len__"):
            raise TypeError(f"give a DataFrame or a list of documents, not {type(data).__name__}")
        if decimal not in (None, ".", ",") or dates not in (None, "day-first", "month-first"):
            raise ValueError('decimal is "." or ",", and dates is "day-first" or "month-first"')
        if not len(data):
            return np.empty(0, np.float32)
        source = Source(Path("the data"), None, decimal, dates, self.missing, option="{}=".format)
        drift = DriftCounts()
        scores: Scores = self.scorer.score_data(source, data, drift)
        for text in self._warnings(drift, int(self.flags(scores).sum())):
            warnings.warn(text, stacklevel=2)
        return scores

    def flag(self, data: Any, **reading: str | None) -> NDArray[np.bool_]:
        """Which rows of a DataFrame or a list of documents score above the threshold."""
        return self.flags(self.score(data, **reading))

    def flags(self, scores: Scores) -> NDArray[np.bool_]:
        return scores > self.threshold.value

    def score_file(self, source: Source) -> Scored:
        drift, flags = DriftCounts(), 0
        for table, scores in self.scorer.score_file(source, drift):
            flags += int(self.flags(scores).sum())
            yield table, scores
        for text in self._warnings(drift, flags):
            source.note(text, "warning")

    def _warnings(self, drift: DriftCounts, flags: int) -> Iterator[str]:
        if self.drift:
            yield from islice(drift.beyond(self.drift), MOST_DRIFT_WARNINGS)
        parts = self.report["rows"].values()
        positives, negatives = (sum(p[noun] for p in parts) for noun in ("positives", "negatives"))
        share, (fewest, most) = positives / (positives + negatives), self.report["tpr_interval"]
        low, high = share * fewest, share * most + (1 - share) * self.threshold.promised_fpr
        rows = drift.rows
        too_many = is_clearly_above(flags, rows, high * FLAG_RATIO)
        if too_many or is_clearly_above(rows - flags, rows, 1 - low / FLAG_RATIO):
            yield (
                f"{flags / rows:.1%} of the rows are flagged, where data like those of `fit` would "
                f"have {low:.1%} to {high:.1%}; unless the share of positives has changed that "
                "much, the inputs have, and the promise may not hold"
            )

    def save(self, path: Path) -> None:
        content = {
            "inputs": self.scorer.to_json(),
            "threshold": asdict(self.threshold),
            "missing": self.missing,
            "report": self.report,
            "oddities": self.drift and self.drift.to_json(),
        }
        text, weights = json.dumps(content, allow_nan=False), self.scorer.weights
        metadata = {"format": FORMAT, "model": text, "sha256": _checksum(text, weights)}
        write_arrays(path, weights, metadata)


def load(path: str | os.PathLike[str]) -> Model:
    """Open what `dtp fit` saved. A missing or damaged file raises `ValueError`."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file; give what `dtp fit --out` wrote")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            text, found = metadata["model"], metadata["format"]
            weights = {name: file.get_tensor(name) for name in names}
        if found not in READABLE_FORMATS:
            raise InputError(
                f"{path} has format {found}, but this release reads up to format {FORMAT}; "
                "upgrade deeptoppush"
            )
        checksum = _checksum(text, weights)
        if not (_is_sane(weights) if found == "1" else metadata["sha256"] == checksum):
            raise InputError(f"{path} is damaged; restore it from a copy, or fit it again")
        content = json.loads(text)
        scorer, threshold = _scorer(content["inputs"], weights), Threshold(**content["threshold"])
        drift = DriftCounts.from_json(content["oddities"]) if content.get("oddities") else None
        return Model(scorer, threshold, content["missing"], content["report"], drift)
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError):
        raise InputError(
            f"{path} is not a model, or is damaged; give first what `dtp fit --out` wrote, "
            "and then the file to score"
        ) from None


def _checksum(text: str, weights: Arrays) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(weights.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _is_sane(weights: Arrays) -> bool:
    """Without a checksum, all that shows is a weight that is not finite, or a matrix of zeros."""
    matrices = [array for array in weights.values() if array.ndim > 1 and array.size]
    return all(np.isfinite(a).all() for a in weights.values()) and all(a.any() for a in matrices)


def _scorer(inputs: dict[str, Any], weights: Arrays) -> Any:
    if inputs["kind"] == "table":
        return TableScorer(Encoding.from_json(inputs["columns"]), weights)
    from dtp.detector.fitting.documents import DocumentScorer  # only this kind needs torch

    return DocumentScorer.from_json(inputs, weights)
