"""`dtp threshold`: the promise of `fit`, for any model's scores. It does not import torch."""

from argparse import Namespace
from typing import Any

from dtp.cli.common import labelled, print_results, promise_in_words, read_scores
from dtp.detector.fitting.checks import groups_in, note_groups
from dtp.detector.neyman_pearson import measure_promise
from dtp.detector.tables.table import codes


def run(options: Namespace) -> None:
    data = labelled(options)
    scores = read_scores(data.table, options.score, data.positive)
    groups = groups_in(data, codes(scores))
    note_groups(data, groups)
    positives = int(data.positive[groups.counted(data.positive)].sum())
    results = []
    for fpr in options.fpr or [0.01]:
        threshold, result = measure_promise(scores, data.positive, groups, fpr, options.delta)
        results.append(result | {"positives": positives, "negatives": threshold.negatives})
    print_results(results, options.json, _in_words)


def _in_words(results: list[dict[str, Any]]) -> str:
    return "\n\n".join(promise_in_words(each, each) for each in results)
