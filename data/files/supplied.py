"""Notice, without reading them, that a user has placed or changed a dataset's files."""

import os
from pathlib import Path


def user_folders(dataset: str) -> list[Path]:
    roots = filter(None, os.environ.get("DTP_DATA", "").split(os.pathsep))
    return [Path(root).expanduser() / dataset for root in roots]


def file_states(dataset: str, named: list[Path]) -> list[tuple[str, int, int]]:
    """The name, size and time of these files, and of what DTP_DATA holds for the dataset."""
    folders = [*named, *user_folders(dataset)]
    paths = [*named, *(path for folder in folders for path in _entries(folder))]
    return [(path.name, path.stat().st_size, _changed_at(path)) for path in paths if path.exists()]


def changed_since(downloads: Path, marker: Path) -> bool:
    since = marker.stat().st_mtime_ns
    return any(_changed_at(path) > since for path in _entries(downloads) if path.exists())


def _changed_at(path: Path) -> int:
    # A file that is moved or unpacked into place keeps its modification time, but not this one.
    return max(path.lstat().st_ctime_ns, path.stat().st_ctime_ns)


def _entries(folder: Path) -> list[Path]:
    """Two levels hold an unpacked archive's files. A third would be ImageNet's million."""
    return sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")])
