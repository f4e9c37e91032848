"""The manifest of published/<preset>/. It replaces the plan, so it outlives changes to the code."""

from pathlib import Path
from typing import Any

from dtp.files import read_versioned
from workflow.identity import ROOT
from workflow.planning.jobs import Key

FORMAT = 1
PUBLISHED = ROOT / "published"


def manifest_path(preset: str, root: Path = PUBLISHED) -> Path:
    return root / preset / "manifest.json"


def read_manifest(preset: str, root: Path = PUBLISHED) -> dict[Key, dict[str, Any]]:
    """Each published entry, as the manifest has it."""
    path = manifest_path(preset, root)
    entries = read_versioned(path, FORMAT)["entries"] if path.exists() else []
    return {Key(*(entry[name] for name in Key._fields)): entry for entry in entries}


def published_presets() -> list[str]:
    return sorted(path.parent.name for path in PUBLISHED.glob("*/manifest.json"))
