"""The options of the subcommands."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dtp import __version__
from dtp.detector.fitting import METHODS

_RATE = re.compile(r"[\d.,]+(e-?\d+|%)?", re.IGNORECASE)


def parse(words: list[str]) -> Namespace:
    # With nargs="+", `--fpr 0.01 FILE` would take the file for a rate.
    spread: list[str] = []
    for word in words:
        option = spread[-2] if len(spread) > 1 else ""
        is_rate = option == "--fpr" and _RATE.fullmatch(word) and words[0] != "fit"
        is_label = option in ("--positive", "--negative") and not re.match(r"-\D", word)
        is_further = is_rate or (is_label and not os.path.exists(word))  # noqa: PTH110
        spread += [option, word] if is_further else [word]
    return _parser().parse_args(spread)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="dtp", description="Catch the most positives within a budget of false alarms."
    )
    parser.add_argument("--version", action="version", version=f"deeptoppush {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    fit, score, threshold, evaluate = (
        commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        for name, summary in (
            ("fit", "train a model, and set its threshold for a false-positive rate"),
            ("score", "score and flag the rows of a file with a saved model"),
            ("threshold", "set a threshold with a promise on any model's scores"),
            ("evaluate", "measure any model's scores at the top"),
        )
    )
    commands.add_parser("reproduce", help="run the paper's benchmark; takes Snakemake's arguments")

    add = score.add_argument
    add("model", type=Path, metavar="MODEL", help="what `dtp fit` saved")
    add("--out", type=Path, required=True, metavar="SCORES.csv", help="gets the scored rows")

    labels: dict[str, Any] = {"action": "append", "default": [], "metavar": "VALUE"}
    for add in (fit.add_argument, threshold.add_argument, evaluate.add_argument):
        meaning = "the labels; in JSON, a key or a.dotted.path"
        add("--label", required=True, metavar="COL", help=meaning)
        add("--positive", **labels, help="one or more positive labels (default: 1, yes or true)")
        add("--negative", **labels, help="one or more negative labels; the others are positive")
        add("--json", action="store_true", help="print the result as JSON")

    for add, ends in ((threshold.add_argument, False), (evaluate.add_argument, True)):
        add("--score", required=True, metavar="COL", help="the scores; higher means positive")
        meaning = "one or more false-positive rates (default: 0.01)"
        add("--fpr", type=_rate(ends), action="append", metavar="RATE", help=meaning)

    add = evaluate.add_argument
    add("--flagged", metavar="COL", help="also give the rates that these 0/1 decisions achieved")
    add("--roc", type=Path, metavar="PICTURE", help="draw the ROC curve to a .png, .pdf or .svg")

    add = fit.add_argument
    add("--fpr", type=_rate(ends=False), default=0.01, help="the budget (default: 0.01)")
    add("--out", type=Path, required=True, metavar="MODEL", help="the file to save the model in")
    add("--drop", **_several("COL"), help="columns that the model must not see")
    add("--text", **_several("COL"), help="columns to take as text, such as codes in digits")
    add("--time", metavar="COL", help="hold out the rows that are latest in this column")
    add(
        "--method",
        type=lambda name: name.lower().replace("-", "_"),
        choices=("best", *METHODS),
        default="best",
        help="default: a network and boosted trees for a table, and the best of three for JSON",
    )
    add("--epochs", type=_whole(1), metavar="N", help="default: suited to the number of rows")
    add("--seed", type=_whole(0), default=1, metavar="N", help="default: 1")

    for command in (fit, threshold):
        meaning = "the most probability of exceeding the budget (default: 0.05)"
        command.add_argument("--delta", type=_rate(ends=False), default=0.05, help=meaning)
        add = command.add_mutually_exclusive_group().add_argument
        add("--group", metavar="COL", help="rows with the same value here are one case")
        add("--no-group", action="store_true", help="let no identifier group the rows")

    for command in (fit, score, threshold, evaluate):
        meaning = "CSV, TSV, Parquet, xlsx or JSON lines"
        command.add_argument("file", type=Path, metavar="FILE", help=meaning)
        add = command.add_argument_group("where the file is ambiguous").add_argument
        add("--sheet", metavar="NAME", help="the sheet of a workbook")
        add("--no-header", action="store_true", help="the first row is data; columns are 1, 2, ...")
        add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
        command.set_defaults(dates=None, missing=[])
        if command in (fit, score):
            add("--dates", choices=("day-first", "month-first"), help="how to read 01/02/2024")
            meaning = "further words that stand for a missing value"
            add("--missing", **_several("WORD"), help=meaning)
    return parser


def _several(metavar: str) -> dict[str, Any]:
    return {"nargs": "+", "action": "extend", "default": [], "metavar": metavar}


def _rate(ends: bool) -> Callable[[str], float]:
    def rate(text: str) -> float:
        value = float(text.replace(",", ".").replace("%", "e-2"))
        if not (0 <= value <= 1 if ends else 1e-9 <= value < 1):
            raise ArgumentTypeError(f"{text} is not between 0 and 1; write 1% or 0.01")
        return value

    return rate


def _whole(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise ArgumentTypeError(f"{text} is less than {least}")
        return int(text)

    return integer
