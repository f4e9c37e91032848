"""What a measurement hands back to be recorded."""

from dataclasses import dataclass
from typing import Any

from dtp.records import Arrays

CHECKPOINT = "checkpoint.safetensors"


@dataclass(frozen=True)
class Outcome:
    facts: dict[str, Any]
    status: str = "ok"
    scores: Arrays | None = None
    weights: Arrays | None = None
