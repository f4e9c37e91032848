"""Where a dataset's files come from: the user's folders first, and only then a download."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from data.files.archives import is_clutter
from data.files.download import download, is_web_page
from data.files.progress import say
from data.files.supplied import user_folders
from data.order import DataError, DataMissing, DataNotSupplied, Order
from dtp.records.files import checksum, locked

#: The caveat for files of the right layout and shape whose content is not the published one.
UNOFFICIAL = "files that differ from the official ones"


@dataclass(frozen=True)
class Source:
    name: str  # of the file
    mirrors: tuple[str, ...]  # whole addresses
    sha256: tuple[str, ...] = ()  # any of these is accepted
    #: For a file with no published checksum: raises DataError unless the file is whole.
    check: Callable[[Path], None] | None = None

    def is_official(self, path: Path) -> bool:
        return checksum(path) in self.sha256

    def verify(self, path: Path) -> None:
        if self.sha256 and not self.is_official(path):
            raise DataError(f"{path} has the wrong checksum: it is cut short, damaged or another")
        if self.check:
            self.check(path)


def find(order: Order, *patterns: str) -> Path | None:
    """The first file or folder that matches a name or glob pattern, for its reader to judge."""
    for folder in (*user_folders(order.name), order.downloads):
        for pattern in patterns:
            for path in sorted(folder.glob(pattern)):
                if is_clutter(path.relative_to(folder).as_posix()):
                    continue
                if not path.exists():
                    raise DataError(f"{path} is a link to nothing; mend or remove it")
                if path.is_file() and is_web_page(path):
                    raise DataError(f"{path} is a web page, not the data; replace or remove it")
                return path
    return None


def find_container(order: Order, archives: Sequence[str], member: str) -> Path | None:
    """One of the archives, or else the folder where `member` was unpacked."""
    path = find(order, *archives, member, f"*/{member}", f"*/*/{member}")
    return path.parent if path and path.name == member else path


def obtain(source: Source, order: Order) -> Path:
    """The source's file, verified: the user's copy if there is one, else a download."""
    path = find(order, source.name)
    if path is None:
        _download([source], order)
        return order.downloads / source.name
    try:
        source.verify(path)
    except DataError as error:
        addresses = "".join(f"\n  {address}" for address in source.mirrors)
        remedy = f"Remove it to have it downloaded, or replace it from{addresses}"
        raise DataError(f"{error}\n{remedy}") from None
    return path


def find_or_obtain(wanted: Mapping[str, Source], order: Order) -> dict[str, Path]:
    """Several files. The user's copies are for their reader to judge."""
    # A browser may have unpacked a file.
    found = {key: find(order, s.name, s.name.removesuffix(".gz")) for key, s in wanted.items()}
    _download([source for key, source in wanted.items() if not found[key]], order)
    return {key: found[key] or order.downloads / source.name for key, source in wanted.items()}


def _download(wanted: list[Source], order: Order) -> None:
    waiting = f"Waiting for another download into {order.downloads}"
    for position, source in enumerate(wanted):
        try:
            with locked(order.downloads / ".lock", lambda: say(waiting)):
                if not (target := order.downloads / source.name).exists():
                    download(source.mirrors, target, source.verify)
        except DataMissing as error:
            also = "".join(f"\nAlso needed: {later.mirrors[0]}" for later in wanted[position + 1 :])
            names = ", ".join(missing.name for missing in wanted[position:])
            raise DataMissing(f"{error}{also}\n{by_hand(order, names)}") from None


def supplied(order: Order, *patterns: str, advice: str) -> Path:
    """Like `find`, for data that only the user can supply. `advice` says how to get it."""
    if (path := find(order, *patterns)) is None:
        raise DataNotSupplied(f"{advice}\n{by_hand(order, 'it')}")
    return path


def by_hand(order: Order, what: str) -> str:
    return (
        f"Place {what} by hand in {order.downloads.absolute()}{os.sep}, "
        f"or in FOLDER/{order.name}/ with DTP_DATA=FOLDER, and run again."
    )
