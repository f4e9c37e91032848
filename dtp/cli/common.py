"""What the subcommands share: the input, the checks on the output, and the look of results."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from dtp.tables.source import InputError, Source


def source_of(options: Namespace, missing: Sequence[str] = ()) -> Source:
    words = [*options.missing, *missing]
    return Source(options.file, options.sheet, options.decimal, options.dates, words, _note)


def check_output(path: Path, *inputs: Path) -> None:
    """Stop now, and not after the work, if `path` cannot or must not be written."""
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is also an input, and would be overwritten; give another name")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device; give the name of a file to write")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written in {folder}; give another place")


def share(rate: float) -> str:
    """One decimal, or two significant digits of a small rate."""
    return f"{rate:.1%}" if rate >= 0.01 or rate == 0 else f"{100 * rate:.2g}%"


def interval(ends: Sequence[float]) -> str:
    return f"95% interval {share(ends[0])} to {share(ends[1])}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table with its first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)
