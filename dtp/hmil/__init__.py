"""Hierarchical multi-instance learning: a network with the shape of your JSON documents.

    schema = infer_schema(read_json_lines("train.jsonl"))
    extract(read_json_lines("train.jsonl"), schema, "train")
    scores = Hmil(schema, seed=1)(Documents("train").fetch(torch.arange(32)))

The two that need torch load on first use, so that all else works without importing it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtp.hmil.extraction import extract
from dtp.hmil.inference import infer_schema
from dtp.hmil.reading import read_json_lines
from dtp.hmil.schema import Schema

if TYPE_CHECKING:
    from dtp.hmil.batching import Documents
    from dtp.hmil.model import Hmil

__all__ = ["Documents", "Hmil", "Schema", "extract", "infer_schema", "read_json_lines"]


def __getattr__(name: str) -> Any:
    if home := {"Documents": "batching", "Hmil": "model"}.get(name):
        return getattr(import_module(f"dtp.hmil.{home}"), name)
    raise AttributeError(f"module 'dtp.hmil' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
