"""Hierarchical multi-instance learning: a network with the shape of your JSON documents.

    schema = infer_schema(read_json_lines("train.jsonl"))
    extract(read_json_lines("train.jsonl"), schema, "train")
    scores = Hmil(schema, seed=1)(Documents("train").fetch(torch.arange(32)))

Names load on first use, so that reading, the schema and extraction work without importing torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dtp.hmil.batching import Documents
    from dtp.hmil.extraction import extract
    from dtp.hmil.inference import infer_schema
    from dtp.hmil.model import Hmil
    from dtp.hmil.reading import read_json_lines
    from dtp.hmil.schema import Schema

__all__ = ["Documents", "Hmil", "Schema", "extract", "infer_schema", "read_json_lines"]

_HOMES = {
    "Documents": "batching",
    "Hmil": "model",
    "Schema": "schema",
    "extract": "extraction",
    "infer_schema": "inference",
    "read_json_lines": "reading",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"dtp.hmil.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'dtp.hmil' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
