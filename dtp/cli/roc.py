"""The picture of `dtp evaluate --roc`, on a logarithmic axis that shows the top."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from dtp import metrics
from dtp.cli.common import share
from dtp.detector.neyman_pearson import percent
from dtp.records.files import atomic


def draw_roc(
    path: Path,
    positive: NDArray[np.bool_],
    scores: NDArray[np.float64],
    results: list[dict[str, Any]],
) -> None:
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
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"False-positive rate, of {result['negatives']:,} negatives")
    axes.set_ylabel(f"True-positive rate, of {result['positives']:,} positives")
    axes.grid(alpha=0.3)
    axes.legend(loc="best")
    with atomic(path) as temporary:
        figure.savefig(temporary, dpi=150)
