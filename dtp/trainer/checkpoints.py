"""A run's whole state in one safetensors file, which carries a checksum."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from dtp.records.files import DamagedError
from dtp.records.records import Arrays, write_arrays

FORMAT = "1"
CHECKPOINT = "checkpoint.safetensors"  # in the folder of the record to be


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0  # in the steps alone
    epoch_loss: float = 0.0  # summed over the epoch so far
    diverged: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)


def save_checkpoint(path: Path, progress: Progress, state: Arrays) -> None:
    text = json.dumps(asdict(progress))
    metadata = {"format": FORMAT, "progress": text, "checksum": _checksum(text, state)}
    write_arrays(path, state, metadata)


def load_checkpoint(path: Path) -> tuple[Progress, Arrays]:
    damaged = DamagedError(f"{path} is damaged; delete it to start the run anew")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            state = {name: file.get_tensor(name) for name in names}
    except SafetensorError:
        raise damaged from None
    if metadata.get("format") != FORMAT:
        raise ValueError(
            f"{path} has format {metadata.get('format')}, but this release reads format {FORMAT}; "
            "upgrade deeptoppush, or delete it to start the run anew"
        )
    if "checksum" in metadata and metadata["checksum"] != _checksum(metadata["progress"], state):
        raise damaged
    return Progress(**json.loads(metadata["progress"])), state


def _checksum(progress: str, state: Arrays) -> str:
    digest = hashlib.sha256(progress.encode())
    for name in sorted(state):
        digest.update(name.encode() + state[name].tobytes())
    return digest.hexdigest()
