"""Writing that survives a kill or a full disk, reading that notices damage, and locks."""

import glob
import hashlib
import json
import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

#: Written last, so each marks its folder as whole. Here, since planning runs without NumPy.
RECORD_FACTS, DATASET_FACTS = "run.json", "dataset.json"
RECORD_SCORES = "scores.npz"
#: While a record is being made, this file holds its key. An older record beside it is outdated.
RECORD_STARTED = "started.json"


class DamagedError(ValueError):
    """A stored file is not as it was written. The message names it."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once it is whole.

    A file that is replaced keeps its permissions. What a killed writer of `path` left is cleared.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in path.parent.glob(f".partial-{'?' * 8}-{glob.escape(path.name)}"):
        with suppress(OSError):
            # A new and empty file may be a living writer's, which is about to mark it.
            if (found := leftover.stat()).st_size or found.st_mtime < time.time() - 60:
                with _marked_as_in_use(leftover):
                    leftover.unlink()
    temporary = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        # The file may be private, so its successor is until the end.
        temporary.touch(0o600 if path.is_file() else 0o666)
        with _marked_as_in_use(temporary):
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # nothing is replaced, or the file system has no permissions
                temporary.chmod(path.stat().st_mode & 0o777)
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _marked_as_in_use(path: Path) -> Iterator[None]:
    """It raises BlockingIOError if a living process has marked the file."""
    if sys.platform == "win32":  # there, a file that is open cannot be deleted anyway
        yield
        return
    import fcntl

    with path.open("rb+") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # the file system has no locks
            pass
        yield


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verified(path: Path, facts: Mapping[str, Any]) -> Path:
    """A file of the record with these facts. Records of the first release have no checksums."""
    expected = facts.get("checksums", {}).get(path.name)
    if not path.is_file():
        problem = "is missing"
    elif expected:
        problem = "" if checksum(path) == expected else "is damaged"
    else:
        problem = "is damaged" if path.suffix == ".npz" and not is_zipfile(path) else ""
    if problem:
        raise DamagedError(f"{path} {problem}; restore it, or delete its folder to make it again")
    return path


def read_verified_metadata(record: Path) -> dict[str, Any]:
    """The metadata of a finished record whose scores, if it has any, are undamaged."""
    try:
        facts: dict[str, Any] = read_json(record / RECORD_FACTS)
        has_scores = facts["kind"] in ("run", "trial")
    except (ValueError, KeyError, TypeError):
        raise DamagedError(f"{record / RECORD_FACTS} is damaged") from None
    if has_scores or RECORD_SCORES in facts.get("checksums", {}):
        verified(record / RECORD_SCORES, facts)
    return facts


def finished_metadata(record: Path) -> dict[str, Any] | None:
    """The same, or None if the record is absent, damaged or being made again."""
    with suppress(OSError, DamagedError):
        if not (record / RECORD_STARTED).exists():
            return read_verified_metadata(record)
    return None


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """Read a JSON object whose `format` this release understands."""
    try:
        content = read_json(path)
    except ValueError as error:
        raise DamagedError(f"{path} is damaged ({error}); restore it or make it again") from None
    found = content.get("format") if isinstance(content, dict) else None
    if found != version:
        raise ValueError(
            f"{path} has format {found}, but this release reads format {version}; "
            "if a newer release wrote it, upgrade deeptoppush"
        )
    return dict(content)


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold an exclusive lock on `path`, waiting for any other process that has it."""
    import fcntl  # here, so that the rest also works on Windows

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
