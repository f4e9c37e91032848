"""`dtp score`: a file's rows in order, with `score` and `flagged`."""

import csv
import sys
from argparse import Namespace
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from tqdm import tqdm

from dtp.cli.common import check_output, share, source_of
from dtp.files import atomic
from dtp.fitting.model import Model
from dtp.tables.source import InputError, Source, counted, fold
from dtp.tables.table import Cells, trimmed

ADDED = ("score", "flagged")
_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".jsonl", ".gz", ".bz2", ".xz", ".zip")
_FORMULA = r"^[=@]|^[+-]."
_SIGNED_NUMBER = r"(?i)^[+-]([\d.,][\d.,' \xa0]*(e[+-]?\d+)?%?|inf)$"


def run(options: Namespace) -> None:
    check_output(options.out, options.file, options.model)
    suffix = options.out.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{options.out}: scores are written as CSV; end the name in .csv or .tsv")
    model = Model.load(options.model)
    source = source_of(options, model.missing)
    rows = flags = 0
    with (
        atomic(options.out) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as file,
        tqdm(unit="row", disable=not sys.stderr.isatty(), leave=False) as bar,
    ):
        writer = csv.writer(file, "excel-tab" if suffix == ".tsv" else "excel")
        for table, scores in model.scorer.score_file(source):
            if not rows:
                writer.writerow([*_inert(trimmed(_renamed(source, list(table.columns)))), *ADDED])
            flagged = scores > model.threshold.value
            columns = [*map(_inert, table.columns.values()), scores.astype(np.str_).tolist()]
            writer.writerows(zip(*columns, flagged.astype(int).tolist(), strict=True))
            rows, flags = rows + len(table), flags + int(flagged.sum())
            bar.update(len(table))
    print(f"Flagged {flags:,} of {counted(rows, 'row')} ({share(flags / rows)}) in {options.out}")


def _renamed(source: Source, names: Sequence[str]) -> list[str]:
    """The input's names, clear of the two that are added."""
    taken, renamed = {*map(fold, names), *ADDED}, []
    for name in names:
        new = name
        if fold(name) in ADDED:
            while fold(new) in taken:
                new = f"input_{new}"
            taken.add(fold(new))
            source.note(f"its own column {name!r} is written as {new!r}")
        renamed.append(new)
    return renamed


def _inert(cells: Cells) -> list[str]:
    """The cells, with an apostrophe before any that a spreadsheet would run as a formula."""
    risky = pc.and_not(
        pc.match_substring_regex(cells, f"(?s){_FORMULA}"),
        pc.match_substring_regex(cells, _SIGNED_NUMBER),
    )
    texts: list[str] = cells.to_pylist()
    for position in np.flatnonzero(np.asarray(risky)):
        texts[position] = f"'{texts[position]}"
    return texts
