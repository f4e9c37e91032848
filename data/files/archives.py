"""Reading archives and compressed files as streams. Nothing is ever extracted to disk.

Whatever goes wrong, also while the caller reads a stream, is a DataError that names the file.
"""

import io
import os
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO, Any, cast

from data.order import DataError
from dtp.records.packed import DAMAGE, unpacked

Member = tuple[str, IO[bytes]]

_BLOCK = 1 << 16
_DAMAGE = (*DAMAGE, tarfile.TarError, zipfile.BadZipFile)


def members(path: Path) -> Iterator[Member]:
    """The name and content of each file in a zip, a tar (plain, gz, bz2 or xz) or a folder.

    A stream is valid until the next one. Go on to the end, where a tar's checksum is tested.
    """
    if path.is_dir():
        for name in [name for name, entry in walk(path) if entry.is_file()]:
            with _blamed_on(path / name), (path / name).open("rb") as file:
                yield name, _guarded(file, str(path / name))
        return
    with _blamed_on(path), path.open("rb") as file:
        if file.peek(2).startswith(b"PK"):
            yield from _zip_members(file, str(path))
        else:
            for content, member in _tar_files(unpacked(file), str(path)):
                yield member.name.removeprefix("./"), _guarded(content, str(path))


def named_members(path: Path, names: Iterable[str]) -> Iterator[Member]:
    """The first member of each of these file names, at any depth and in any letter case."""
    lacking = {name.lower(): name for name in names}
    for member, stream in members(path):
        if name := lacking.pop(member.rpartition("/")[2].lower(), None):
            yield name, stream
    if lacking:
        raise DataError(f"{path} lacks {', '.join(lacking.values())}; get it again")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The content of one file, which may be compressed with gzip, bzip2 or xz."""
    with _blamed_on(path):
        file = path.open("rb")
    with file:
        yield _guarded(unpacked(file), str(path))


def extents(path: Path) -> Iterator[tuple[str, int, int]]:
    """The name, offset and size of each file in a folder, a plain tar, or a tar of tars."""
    if path.is_dir():
        for name, entry in (each for each in walk(path) if not each[1].is_dir()):
            with _blamed_on(entry.path):  # a link may lead to nothing
                yield name, 0, entry.stat().st_size
        return
    with _blamed_on(path), path.open("rb") as file:
        for content, member in _tar_files(file, str(path)):
            name = member.name.removeprefix("./")
            if not name.endswith(".tar"):
                yield name, member.offset_data, member.size
                continue
            for _, inner in _tar_files(content, f"{name} in {path}"):
                inner_name = f"{name.removesuffix('.tar')}/{inner.name.removeprefix('./')}"
                yield inner_name, member.offset_data + inner.offset_data, inner.size


def walk(folder: Path, inside: tuple[Path, ...] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file and folder at any depth and behind links, in order, after its relative name."""
    if (real := folder.resolve()) in inside:
        return  # a link back up
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith(".") and entry.name != "__MACOSX":
            yield entry.name, entry
            below = walk(Path(entry), (*inside, real)) if entry.is_dir() else ()
            yield from ((f"{entry.name}/{name}", inner) for name, inner in below)


def is_clutter(name: str) -> bool:
    """Whether this is a hidden file, or what macOS adds to archives."""
    parts = PureWindowsPath(name).parts
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


def _tar_files(stream: IO[bytes], label: str) -> Iterator[tuple[IO[bytes], tarfile.TarInfo]]:
    with _blamed_on(label), tarfile.open(fileobj=stream, mode="r:") as archive:
        while (member := archive.next()) is not None:
            archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            _refuse_escape(member.name, label)
            _refuse_escape(member.linkname, label)
            if member.isfile() and not is_clutter(member.name):
                yield cast(IO[bytes], archive.extractfile(member)), member
        # tarfile takes a missing or mangled header for the end, which is in fact blocks of zeros.
        if stream.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("it has no end mark")
        while rest := stream.read(_BLOCK):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("a header is mangled")


def _zip_members(file: IO[bytes], label: str) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            _refuse_escape(name, label)
        for member in archive.infolist():
            if member.is_dir() or is_clutter(member.filename):
                continue
            try:
                content = archive.open(member)
            except (RuntimeError, NotImplementedError) as error:
                raise DataError(f"{label} cannot be read ({error}); unpack it in place") from None
            with content:
                yield member.filename.replace("\\", "/"), _guarded(content, label)


def _refuse_escape(name: str, label: str) -> None:
    path = PureWindowsPath(name)  # knows both separators, and drives
    if path.anchor or ".." in path.parts:
        raise DataError(
            f"{label} has a member that would leave its folder ({name!r}). "
            "Do not unpack it; get the file again from its publisher"
        )


@contextmanager
def _blamed_on(file: Path | str) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise DataError(f"{file} may not be read; mend its permissions") from None
    except _DAMAGE as error:
        raise DataError(f"{file} is cut short or damaged ({error}); get it again") from None


def _guarded(stream: IO[bytes], label: str) -> IO[bytes]:
    return io.BufferedReader(_Guard(stream, label), _BLOCK)


class _Guard(io.RawIOBase):
    """Blames the file for errors in reading it, and not for the caller's, such as a full disk."""

    def __init__(self, stream: IO[bytes], label: str) -> None:
        self._stream, self._label = stream, label

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _blamed_on(self._label):
            content = self._stream.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)
