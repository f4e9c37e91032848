"""`dtp threshold`: the promise of `fit`, for any model's scores. It does not import torch."""

from argparse import Namespace

from dtp.cli.common import labelled, print_results, promise_in_words, read_scores
from dtp.detector.fitting.checks import groups_in
from dtp.detector.neyman_pearson import measure_promise
from dtp.detector.tables.table import codes


def run(options: Namespace) -> None:
    data = labelled(options)
    scores = read_scores(data.table, options.score, data.positive)
    groups = groups_in(data, codes(scores))
    rates = options.fpr or [0.01]
    results = [measure_promise(scores, data.positive, groups, r, options.delta)[1] for r in rates]
    print_results(results, options.json, "\n\n".join(map(promise_in_words, results)))
