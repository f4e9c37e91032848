"""`dtp threshold`: the promise of `fit`, for any model's scores. It does not import torch."""

from argparse import Namespace
from typing import Any

from dtp.cli.common import print_results, promise_in_words, read_scores, source_of
from dtp.detector.fitting.copies import counted_once, find_copies
from dtp.detector.fitting.promise import measure_promise
from dtp.detector.tables.reading import read_table
from dtp.detector.tables.table import codes


def run(options: Namespace) -> None:
    table = read_table(source_of(options), [options.label, options.score])
    positive, scores = read_scores(table, options)
    used = set(map(table.find, (options.label, options.score)))
    others = [codes(cells) for name, cells in table.columns.items() if name not in used]
    # Neither tied scores nor, say, a shared date make copies: both must point to them.
    once = counted_once(find_copies(others, len(table)), positive)
    if not once.all():
        once |= counted_once(find_copies([*others, codes(scores)], len(table)), positive)
    if not once.all():
        table.source.note(f"{(~once).sum():,} of its rows repeat an earlier one, and count once")

    results = []
    for fpr in options.fpr or [0.01]:
        threshold, result = measure_promise(scores, positive, once, fpr, options.delta)
        counts = {"positives": int((once & positive).sum()), "negatives": threshold.negatives}
        results.append(result | counts)
    print_results(results, options.json, _in_words)


def _in_words(results: list[dict[str, Any]]) -> str:
    # In full, since a rounded threshold can lie on the other side of a score.
    return "\n\n".join(promise_in_words(each, each, repr(each["threshold"])) for each in results)
