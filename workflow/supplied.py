"""Notice, without reading them, that a user has placed or changed a dataset's files."""

import os
from pathlib import Path

from workflow.identity import digest


def fingerprint(dataset: str, named_files: list[Path]) -> str:
    """Of the size and time of these files, and of what DTP_DATA's folders hold for the dataset."""
    roots = filter(None, os.environ.get("DTP_DATA", "").split(os.pathsep))
    found = [path for root in roots for path in _entries(Path(root).expanduser() / dataset)]
    stats = {path: path.stat() for path in (*named_files, *found) if path.exists()}
    return digest([(path.name, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()])


def changed_since(downloads: Path, marker: Path) -> bool:
    # A moved file keeps its modification time, but not its status time.
    since, existing = marker.stat().st_mtime_ns, filter(Path.exists, _entries(downloads))
    return any(max(p.lstat().st_ctime_ns, p.stat().st_ctime_ns) > since for p in existing)


def _entries(folder: Path) -> list[Path]:
    """Two levels hold an unpacked archive's files. A third would be ImageNet's million."""
    return sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")])
