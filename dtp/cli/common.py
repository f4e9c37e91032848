"""What the subcommands share: the input, the checks on the output, and the look of results."""

import json
import os
import sys
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp import metrics
from dtp.detector.neyman_pearson import percent
from dtp.detector.tables.labelled import Labelled, Roles
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.source import InputError, Source, counted
from dtp.detector.tables.table import FILL_IN, Table


def source_of(options: Namespace, missing: Sequence[str] = ()) -> Source:
    reading = options.sheet, options.decimal, options.dates, [*options.missing, *missing]
    return Source(options.file, *reading, partial(print, file=sys.stderr), options.no_header)


def labelled(options: Namespace) -> Labelled:
    given = {f.name: getattr(options, f.name) for f in fields(Roles) if f.name in options}
    return Labelled(source_of(options), Roles(**given))


def read_scores(table: Table, name: str, positive: NDArray[np.bool_]) -> NDArray[np.float64]:
    scores = read_numbers(table, column := table.find(name), remedy=FILL_IN)
    if np.isnan(scores).any():
        raise table.error_at(np.isnan(scores), column, "{} is no score")
    if positive.any() and metrics.auc(positive, scores) < 0.5:
        table.source.note("the AUC is below 0.5; check --positive and the scores' sign", "warning")
    return scores


def check_output(path: Path, *inputs: Path) -> None:
    """Stop now, and not after the work, if `path` cannot or must not be written."""
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is also an input, and would be overwritten; give another name")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device; give the name of a file to write")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written in {folder}; give another place")


def print_results(results: list[dict[str, Any]], as_json: bool, in_words: str) -> None:
    """There is a result for each rate. In JSON one is an object, and several are a list."""
    content = results if len(results) > 1 else results[0]
    # JSON has no word for an infinite threshold, but its readers take 1e999 as one.
    text = json.dumps(content, indent=1).replace("Infinity", "1e999")
    print(text if as_json else in_words)


def promise_in_words(result: dict[str, Any]) -> str:
    catches = "There are no positives, so what it catches is not measured."
    if result["positives"]:
        catches = (
            f"Catches {share(result['tpr'])} of positives ({interval(result['tpr_interval'])}): "
            f"{result['caught']:,} of {result['positives']:,} held out."
        )
    paragraphs = [
        catches,
        f"Promises a false-positive rate of at most {percent(result['promised_fpr'])}, with "
        f"probability {100 - 100 * result['delta']:.10g}%.",
        f"Flag the scores above {result['threshold']!r}. That threshold was set on "
        f"{counted(result['negatives'], 'held-out negative')}. {result['conditions']}",
        *(f"Warning: {warning}." for warning in result["warnings"]),
    ]
    return "\n".join(textwrap.fill(text, 100, break_on_hyphens=False) for text in paragraphs)


def share(rate: float) -> str:
    """One decimal, or two significant digits of a small rate."""
    return f"{rate:.1%}" if rate >= 0.01 or rate == 0 else f"{100 * rate:.2g}%"


def interval(ends: Sequence[float]) -> str:
    return f"95% interval {share(ends[0])} to {share(ends[1])}"
