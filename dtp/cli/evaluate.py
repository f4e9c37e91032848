"""`dtp evaluate`: any model's scores, measured at the top. It does not import torch."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from dtp import metrics
from dtp.cli.common import check_output, interval, print_results, read_scores, share, source_of
from dtp.detector.fitting.groups import Mask
from dtp.detector.neyman_pearson import exact_interval, percent, tie_warning
from dtp.detector.tables.labels import read_flags, read_labels
from dtp.detector.tables.reading import read_table
from dtp.detector.tables.source import InputError
from dtp.metrics import Vector
from dtp.records.files import atomic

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
        draw_roc(options.roc, positive, scores, results)
    print_results(results, options.json, _in_words(results))


def _at_rate(positive: Mask, scores: Vector, fpr: float) -> dict[str, Any]:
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


def _achieved(positive: Mask, flagged: Mask) -> dict[str, Any]:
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


def draw_roc(path: Path, positive: Mask, scores: Vector, results: list[dict[str, Any]]) -> None:
    """On a logarithmic axis, which shows the top."""
    from matplotlib.figure import Figure  # slow to import

    fprs, tprs = metrics.roc_curve(positive, scores)
    result, rates = results[0], [each["fpr"] or 1 for each in results]
    left = min(fprs[1], *rates) / 2  # stands for 0, which the axis cannot show
    figure = Figure(figsize=(6, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.step(np.maximum(fprs, left), tprs, where="post", label=f"AUC {result['auc']:.4f}")
    for each in results:
        label = f"{share(each['tpr_at_fpr'])} at {percent(each['fpr'])}"
        axes.plot(max(each["fpr"], left), each["tpr_at_fpr"], "o", label=label)
    if flagged := result.get("flagged"):
        x = np.maximum([flagged["fpr"], *flagged["fpr_interval"]], left)
        y = np.array([flagged["tpr"], *flagged["tpr_interval"]])
        reach = [np.abs(ends[1:, None] - ends[0]) for ends in (y, x)]
        axes.errorbar(x[0], y[0], reach[0], reach[1], "s", label="flagged, with 95% intervals")
    axes.set(xscale="log", xlim=(left / 1.2, 1), ylim=(-0.02, 1.02))
    decades = [10.0**power for power in range(math.ceil(math.log10(2 * left)), 1)]
    axes.set_xticks([left, *decades], ["0", *map(percent, decades)])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set_xlabel(f"False-positive rate, of {result['negatives']:,} negatives")
    axes.set_ylabel(f"True-positive rate, of {result['positives']:,} positives")
    axes.grid(alpha=0.3)
    axes.legend(loc="best")
    with atomic(path) as temporary:
        figure.savefig(temporary, dpi=150)
