"""`dtp fit`, and the words of its result."""

import json
import sys
from argparse import Namespace
from typing import Any

from dtp.cli.common import aligned, check_output, labelled, promise_in_words, share
from dtp.detector.fitting import Options
from dtp.detector.fitting.fit import fit_model
from dtp.detector.neyman_pearson import percent
from dtp.detector.tables.source import counted


def run(options: Namespace) -> None:
    check_output(options.out, options.file)
    data = labelled(options)
    rows, positives = counted(len(data.positive), "row"), int(data.positive.sum())
    print(f"Read {rows}, {positives:,} of them positive.", file=sys.stderr)
    training = Options(options.method, options.fpr, options.seed, options.epochs)
    try:
        model = fit_model(data, training, options.delta)
    except FloatingPointError as error:
        raise data.source.error(str(error)) from None
    model.save(options.out)
    if options.json:
        print(json.dumps(model.report, indent=1))
    else:
        report = model.report
        promise = promise_in_words(report, report["rows"]["held_out"])
        print(promise, _comparison(report), _rows(report), sep="\n\n")
        print(f"\nSaved the {report['method']} model to {options.out}")


def _comparison(report: dict[str, Any]) -> str:
    mean, at = f"mean tpr to {percent(report['deciding_fpr'])}", f"tpr at {percent(report['fpr'])}"
    rows = [["On the validation rows", mean, at, "AUC", ""]]
    for trial in report["comparison"]:
        rates = ["-"] * 3
        if trial["auc"] is not None:
            rates = [share(trial["partial_auc"]), share(trial["tpr_at_fpr"]), f"{trial['auc']:.4f}"]
        remarks = ["kept"] if trial["method"] == report["method"] else []
        if trial["status"] != "ok":
            remarks.append(trial["status"])
        rows.append([trial["method"], *rates, ", ".join(remarks)])
    rule = "\nThe first is kept unless another has a clear lead." if len(rows) > 2 else ""
    return aligned(rows) + rule


def _rows(report: dict[str, Any]) -> str:
    rows = [
        [part.replace("_", " "), f"{counts['positives']:,}", f"{counts['negatives']:,}"]
        for part, counts in report["rows"].items()
    ]
    return aligned([["Rows", "positives", "negatives"], *rows])
