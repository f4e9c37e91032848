"""Notice, without reading them, that a user has placed or changed a dataset's files."""

import os
from pathlib import Path


def fingerprint(dataset: str, named_files: list[Path]) -> list[tuple[str, int, int]]:
    """The size and time of these files, and of what DTP_DATA's folders hold for the dataset."""
    roots = filter(None, os.environ.get("DTP_DATA", "").split(os.pathsep))
    found = [path for root in roots for path in _entries(Path(root).expanduser() / dataset)]
    existing = [path for path in (*named_files, *found) if path.exists()]
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in existing]


def changed_since(downloads: Path, marker: Path) -> bool:
    # A moved file keeps its modification time, but not its status time.
    since = marker.stat().st_mtime_ns
    return any(path.lstat().st_ctime_ns > since for path in _entries(downloads))


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))
