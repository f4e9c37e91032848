"""A bundle: many published records in one file, each with its `ranks` in place of its scores.

A bundled record's path is that of its bundle, followed by its name.
"""

import gzip
import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from dtp.records.files import DamagedError, atomic


def is_bundled(record: Path) -> bool:
    return record.parent.is_file()


def read_bundled(record: Path) -> dict[str, Any]:
    try:
        return dict(_read(record.parent, record.parent.stat().st_mtime_ns)[record.name])
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError) as error:
        raise DamagedError(f"{record.parent} is damaged ({error!r}); restore it") from None


def add_to_bundle(bundle: Path, records: dict[str, dict[str, Any]]) -> None:
    present = json.loads(gzip.decompress(bundle.read_bytes())) if bundle.exists() else {}
    with atomic(bundle) as temporary:
        temporary.write_bytes(gzip.compress(json.dumps(present | records).encode(), mtime=0))


@cache
def _read(bundle: Path, changed_at: int) -> Any:
    return json.loads(gzip.decompress(bundle.read_bytes()))
