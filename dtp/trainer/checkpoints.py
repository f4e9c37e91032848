"""A run's whole state in one safetensors file, which names its run and carries a checksum."""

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
#: Beside a checkpoint, this file holds the name of the run that is being trained there.
RUN_NAME = ".run"
#: The code hashes of the first release's methods, whose arithmetic today's code can continue.
FIRST_RELEASE_CODE = (
    *("8f3d860bc3894cd2", "a51177d56fdd6427", "15924c582feaeb94", "deabe5c7d1220e0d"),
    *("9f6366397bad2e5e", "6f662f4ebcf8f572", "244a0ef88350af5a", "b0d57efda4374ccf"),
    *("dcf3803869c37c59", "668073dfc2f7c667", "2a521e6e19e4e81a", "7113aa218b08abc1"),
    *("be71af29b0ea8af6", "441ab1dd2fd83bbf", "e7788e65d5c26932", "0adca66f8096bc62"),
)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0  # in the steps alone
    epoch_loss: float = 0.0  # summed over the epoch so far
    diverged: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)


def save_checkpoint(path: Path, progress: Progress, state: Arrays) -> None:
    named, text = path.with_name(RUN_NAME), json.dumps(asdict(progress))
    run = named.read_text(encoding="utf-8") if named.exists() else ""
    metadata = {"format": FORMAT, "run": run, "progress": text, "checksum": _checksum(text, state)}
    write_arrays(path, state, metadata)


def load_checkpoint(path: Path) -> tuple[Progress, Arrays]:
    metadata, state = _read(path)
    return Progress(**json.loads(metadata["progress"])), state


def run_of_checkpoint(path: Path) -> str:
    """The name of the run that saved it. Checkpoints of the first release have none."""
    return _read(path)[0].get("run", "")


def _read(path: Path) -> tuple[dict[str, str], Arrays]:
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
    return metadata, state


def _checksum(progress: str, state: Arrays) -> str:
    digest = hashlib.sha256(progress.encode())
    for name in sorted(state):
        digest.update(name.encode() + state[name].tobytes())
    return digest.hexdigest()
