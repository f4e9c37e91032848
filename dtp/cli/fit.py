"""`dtp fit`, and the words of its result."""

import sys
from argparse import Namespace
from typing import Any

import pandas as pd

from dtp.cli.common import check_output, labelled, print_results, promise_in_words, share
from dtp.detector.fitting import Options
from dtp.detector.fitting.fit import fit_model
from dtp.detector.neyman_pearson import percent


def run(options: Namespace) -> None:
    check_output(options.out, options.file)
    data = labelled(options)
    print(f"Read {len(data.table):,} rows, {data.positive.sum():,} positive.", file=sys.stderr)
    training = Options(options.method, options.fpr, options.seed, options.epochs)
    model = fit_model(data, training, options.delta)
    model.save(options.out)
    report = model.report
    sizes = pd.DataFrame(report["rows"]).T.rename_axis(columns="Rows").map("{:,}".format)
    saved = f"Saved the {report['method']} model to {options.out}"
    paragraphs = promise_in_words(report), _comparison(report), sizes.to_string(), saved
    print_results([report], options.json, "\n\n".join(paragraphs))


def _comparison(report: dict[str, Any]) -> str:
    table = pd.DataFrame(report["comparison"]).set_index("method").rename_axis(None)
    table = table.rename_axis(columns="On the validation rows")
    header = [f"mean tpr to {percent(report['deciding_fpr'])}", f"tpr at {percent(report['fpr'])}"]
    formats: list[Any] = [str, share, share, "{:.4f}".format]
    text = table.to_string(header=["status", *header, "AUC"], formatters=formats, na_rep="-")
    rule = "\nThe first is kept unless another has a clear lead." if len(table) > 1 else ""
    return text + rule
