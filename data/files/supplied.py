"""Notice, without reading them, that a user has placed or changed a dataset's files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from data.files.archives import walk

SYSTEM = Path("/usr/share/datasets")  # where Debian's packages put theirs


def user_folders(dataset: str) -> list[Path]:
    roots = filter(None, os.environ.get("DTP_DATA", "").split(os.pathsep))
    own = [Path(root).expanduser() / dataset for root in roots]
    return [*own, SYSTEM / dataset.replace("_", "-")]


def file_states(dataset: str, named: list[Path]) -> list[tuple[str, int, int]]:
    """The name, size and time of the named files, and of all in these and the user's folders."""
    states = [_state(path.name, path) for path in named if path.is_file()]
    for folder in (*named, *user_folders(dataset)):
        states += [_state(name, entry) for name, entry in _entries(folder) if entry.is_file()]
    return states


def changed_since(downloads: Path, marker: Path) -> bool:
    since = marker.stat().st_mtime_ns
    return any(_state(name, entry)[2] > since for name, entry in _entries(downloads))


def _state(name: str, entry: Path | os.DirEntry[str]) -> tuple[str, int, int]:
    # A file that is moved or unpacked into place keeps its modification time, but not this one.
    link, target = os.lstat(entry), entry.stat()
    return name, target.st_size, max(link.st_ctime_ns, target.st_ctime_ns)


def _entries(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with suppress(OSError):  # the folder is absent, or its reader will say what is wrong
        yield from (each for each in walk(folder) if each[1].is_file() or each[1].is_dir())
