"""A run's whole state in one safetensors file, replaced atomically."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from dtp.records import Arrays, write_arrays

FORMAT = "1"


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0  # in the steps alone
    epoch_loss: float = 0.0  # summed over the epoch so far
    diverged: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)


def save_checkpoint(path: Path, progress: Progress, state: Arrays) -> None:
    write_arrays(path, state, {"format": FORMAT, "progress": json.dumps(asdict(progress))})


def load_checkpoint(path: Path) -> tuple[Progress, Arrays]:
    try:
        with safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            state = {name: file.get_tensor(name) for name in names}
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged ({error}); delete it to start the run anew") from None
    if metadata.get("format") != FORMAT:
        raise ValueError(
            f"{path} has format {metadata.get('format')}, but this release reads format {FORMAT}; "
            "upgrade deeptoppush, or delete it to start the run anew"
        )
    return Progress(**json.loads(metadata["progress"])), state
