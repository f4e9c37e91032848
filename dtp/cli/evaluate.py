"""`dtp evaluate`: any model's scores, measured at the top. It does not import torch."""

from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtp import metrics
from dtp.cli.common import (
    Result,
    check_output,
    interval,
    print_results,
    read_scores,
    share,
    source_of,
)
from dtp.detector.neyman_pearson import exact_interval, percent, tie_warning
from dtp.detector.tables.labels import read_flags, read_labels
from dtp.detector.tables.reading import read_table
from dtp.detector.tables.source import InputError

PICTURES = (".png", ".pdf", ".svg")
RATES = ("tpr", "true_positives", "positives"), ("fpr", "false_positives", "negatives")


def run(options: Namespace) -> None:
    if options.roc:
        check_output(options.roc, options.file)
        if options.roc.suffix.lower() not in PICTURES:
            raise InputError(f"{options.roc}: end the name in one of {', '.join(PICTURES)}")
    wanted = [name for name in (options.label, options.score, options.flagged) if name is not None]
    table = read_table(source_of(options), wanted, keeps=lambda name: False)
    positive = read_labels(table, table.find(options.label), options.positive, options.negative)
    scores = read_scores(table, options.score, positive)
    overall: dict[str, Any] = {
        "positives": int(positive.sum()),
        "negatives": int((~positive).sum()),
        "tpr_at_top": metrics.tpr_at_top(positive, scores),
        "auc": metrics.auc(positive, scores),
    }
    if options.flagged is not None:
        overall["flagged"] = _achieved(positive, read_flags(table, table.find(options.flagged)))
    results = [overall | _at_rate(positive, scores, fpr) for fpr in options.fpr or [0.01]]
    for threshold in (each["threshold"] for each in results):
        if threshold is not None and (ties := tie_warning(positive, scores, threshold)):
            table.source.note(ties, "warning")
    if options.roc:
        from dtp.cli.roc import draw_roc

        draw_roc(options.roc, positive, scores, results)
    print_results(results, options.json, _in_words(results))


def _at_rate(positive: NDArray[np.bool_], scores: NDArray[np.float64], fpr: float) -> Result:
    negatives = np.sort(scores[~positive])[::-1]
    allowed = metrics.allowed_false_positives(len(negatives), fpr)
    threshold = float(negatives[allowed]) if allowed < len(negatives) else None
    above = positive if threshold is None else positive[scores > threshold]
    return {
        "fpr": fpr,
        "tpr_at_fpr": metrics.tpr_at_fpr(positive, scores, fpr),
        "precision": float(above.mean()) if len(above) else None,
        "threshold": threshold,
    }


def _achieved(positive: NDArray[np.bool_], flagged: NDArray[np.bool_]) -> dict[str, Any]:
    achieved: dict[str, Any] = {}
    for (rate, count, _), rows in zip(RATES, (flagged[positive], flagged[~positive]), strict=True):
        hits = int(rows.sum())
        achieved |= {count: hits, rate: hits / len(rows)}
        achieved[f"{rate}_interval"] = exact_interval(hits, len(rows))
    return achieved


def _in_words(results: list[dict[str, Any]]) -> str:
    result = results[0]
    lines = [f"positives   {result['positives']:,}", f"negatives   {result['negatives']:,}"]
    for each in results:
        allowed = metrics.allowed_false_positives(each["negatives"], each["fpr"])
        lines.append(
            f"tpr_at_fpr  {share(each['tpr_at_fpr'])} at a false-positive rate of "
            f"{percent(each['fpr'])}, which allows {allowed:,} of the negatives"
        )
        if each["precision"] is not None and each["threshold"] is not None:
            precision = share(each["precision"])
            lines.append(f"precision   {precision} above the threshold of {each['threshold']!r}")
    lines += [
        f"tpr_at_top  {share(result['tpr_at_top'])} above the second-highest negative",
        f"auc         {result['auc']:.4f}",
    ]
    if flagged := result.get("flagged"):
        for rate, count, noun in RATES:
            lines.append(
                f"flagged     {share(flagged[rate])} of {noun} "
                f"({interval(flagged[f'{rate}_interval'])}): {flagged[count]:,} of {result[noun]:,}"
            )
    return "\n".join(lines)
