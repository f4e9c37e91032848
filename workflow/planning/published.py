"""The manifest of published/<preset>/. It replaces the plan, so it outlives changes to the code."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from dtp.records.files import DamagedError, read_versioned
from workflow.identity import ROOT
from workflow.receipts import Key, Receipt

FORMAT = 1
PUBLISHED = ROOT / "published"
BUNDLED = ("field",)  # the presets with too many runs to publish their scores


def read_manifest(preset: str, root: Path = PUBLISHED) -> dict[Key, dict[str, Any]]:
    """Each published entry, as the manifest has it."""
    path = root / preset / "manifest.json"
    try:
        entries = read_versioned(path, FORMAT)["entries"] if path.exists() else []
        keys = [
            Key(e["kind"], e["dataset"], e["method"], e["seed"], e.get("positive"))
            for e in entries
            if e["record"] + e["status"]
        ]
    except (KeyError, TypeError) as error:
        raise DamagedError(f"{path} is damaged ({error!r}); restore it") from None
    return dict(zip(keys, entries, strict=True))


@cache
def published_records(preset: str) -> dict[Key, Receipt]:
    found = {}
    for key, entry in read_manifest(preset, PUBLISHED).items():
        record = Path(os.path.normpath(PUBLISHED / preset / entry["record"]))
        found[key] = Receipt(entry["status"], "", record, entry.get("other_code", False))
    return found


def published_presets() -> list[str]:
    return sorted(path.parent.name for path in PUBLISHED.glob("*/manifest.json"))
