"""`dtp score`: a file's rows in order, with `score` and `flagged`."""

import csv
import sys
from argparse import Namespace

import numpy as np
from tqdm import tqdm

from dtp.cli.common import check_output, share, source_of
from dtp.detector.fitting.model import load
from dtp.detector.tables.grid import ADDED_BY_SCORE
from dtp.detector.tables.source import InputError, Source, counted
from dtp.detector.tables.table import escaped, trimmed
from dtp.hmil.folding import fold
from dtp.records.files import atomic

_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".jsonl", ".gz", ".bz2", ".xz", ".zip")


def run(options: Namespace) -> None:
    check_output(options.out, options.file, options.model)
    suffix = options.out.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{options.out}: scores are written as CSV; end the name in .csv or .tsv")
    model = load(options.model)
    source = source_of(options, model.missing)
    rows = flags = 0
    with (
        atomic(options.out) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as file,
        tqdm(unit="row", disable=not sys.stderr.isatty(), leave=False) as bar,
    ):
        writer = csv.writer(file, "excel-tab" if suffix == ".tsv" else "excel")
        for table, scores in model.score_file(source):
            if not rows:
                names = escaped(trimmed(_renamed(source, list(table.columns)))).to_pylist()
                writer.writerow([*names, *ADDED_BY_SCORE])
            columns = [escaped(cells).to_pylist() for cells in table.columns.values()]
            flagged = model.flags(scores).astype(int)
            writer.writerows(zip(*columns, scores.astype(np.str_), flagged.tolist(), strict=True))
            rows, flags = rows + len(table), flags + int(flagged.sum())
            bar.update(len(table))
    part = f" ({share(flags / rows)})" if rows else ""
    print(f"Flagged {flags:,} of {counted(rows, 'row')}{part} in {options.out}")


def _renamed(source: Source, names: list[str]) -> list[str]:
    """The input's names, clear of the two that are added."""
    taken = {*map(fold, names), *ADDED_BY_SCORE}
    for i, name in enumerate(names):
        if fold(name) in ADDED_BY_SCORE:
            while fold(names[i]) in taken:
                names[i] = f"input_{names[i]}"
            taken.add(fold(names[i]))
            source.note(f"its own column {name!r} is written as {names[i]!r}")
    return names
