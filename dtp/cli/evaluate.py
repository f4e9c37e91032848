"""`dtp evaluate`: any model's scores, measured at the top. It does not import torch."""

import json
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp import metrics
from dtp.cli.common import check_output, interval, share, source_of
from dtp.neyman_pearson import exact_interval, percent
from dtp.tables.labels import read_flags, read_labels
from dtp.tables.numbers import read_numbers
from dtp.tables.reading import read_table
from dtp.tables.source import InputError

PICTURES = (".png", ".pdf", ".svg")


def run(options: Namespace) -> None:
    if options.roc:
        check_output(options.roc, options.file)
        if options.roc.suffix.lower() not in PICTURES:
            raise InputError(f"{options.roc}: end the name in one of {', '.join(PICTURES)}")
    wanted = [name for name in (options.label, options.score, options.flagged) if name is not None]
    table = read_table(source_of(options), wanted, only_wanted=True)
    positive = read_labels(table, table.find(options.label), options.positive)
    column, remedy = table.find(options.score), "fill in the score, or delete the row"
    scores = read_numbers(table, column, remedy=remedy)
    if np.isnan(scores).any():
        raise table.error_at(np.isnan(scores), column, "{} is no score", remedy)

    result: dict[str, Any] = {
        "positives": int(positive.sum()),
        "negatives": int((~positive).sum()),
        "fpr": options.fpr,
        "tpr_at_fpr": metrics.tpr_at_fpr(positive, scores, options.fpr),
        "tpr_at_top": metrics.tpr_at_top(positive, scores),
        "auc": metrics.auc(positive, scores),
    }
    if options.flagged is not None:
        result["flagged"] = _achieved(positive, read_flags(table, table.find(options.flagged)))
    if result["auc"] < 0.5:
        table.source.note("the AUC is below 0.5; check --positive, and that higher means positive")
    if options.roc:
        from dtp.cli.roc import draw_roc

        draw_roc(options.roc, positive, scores, result)
    print(json.dumps(result, indent=1) if options.json else _in_words(result))


def _achieved(positive: NDArray[np.bool_], flagged: NDArray[np.bool_]) -> dict[str, Any]:
    achieved: dict[str, Any] = {}
    for rate, count, rows in (
        ("tpr", "true_positives", flagged[positive]),
        ("fpr", "false_positives", flagged[~positive]),
    ):
        hits = int(rows.sum())
        achieved |= {count: hits, rate: hits / len(rows)}
        achieved[f"{rate}_interval"] = exact_interval(hits, len(rows))
    return achieved


def _in_words(result: dict[str, Any]) -> str:
    allowed = metrics.allowed_false_positives(result["negatives"], result["fpr"])
    lines = [
        f"positives   {result['positives']:,}",
        f"negatives   {result['negatives']:,}",
        f"tpr_at_fpr  {share(result['tpr_at_fpr'])} at a false-positive rate of "
        f"{percent(result['fpr'])}, which allows {allowed:,} of the negatives",
        f"tpr_at_top  {share(result['tpr_at_top'])} above the second-highest negative",
        f"auc         {result['auc']:.4f}",
    ]
    if flagged := result.get("flagged"):
        for rate, count, noun in (
            ("tpr", "true_positives", "positives"),
            ("fpr", "false_positives", "negatives"),
        ):
            lines.append(
                f"flagged     {share(flagged[rate])} of {noun} "
                f"({interval(flagged[f'{rate}_interval'])}): {flagged[count]:,} of {result[noun]:,}"
            )
    return "\n".join(lines)
