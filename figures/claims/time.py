"""The paper's claims about time, judged on the plain step."""

import math
from collections.abc import Iterator

from figures import paper
from figures.claims.verdicts import Claim
from figures.results import Results
from figures.stats.timings import rounds, same_machine, time_ratio

# The paper's words are "only slightly" for 1.1, "similar" for 1.6, and "much slower" for 16 to 22.
_STATEMENTS = {
    "deeptoppush": ("is only slightly slower than BaseLine (under 1.25×)", -math.inf, 1.25),
    "ap_perf": ("is much slower than BaseLine (over 2×)", 2, math.inf),
}


def claims(results: Results) -> Iterator[Claim]:
    for dataset in paper.SECONDS_PER_EPOCH:
        for method, (statement, low, high) in _STATEMENTS.items():
            if theirs := paper.time_ratio(dataset, method):
                pair = [e for m in (method, "baseline") for e in results.of("timing", dataset, m)]
                text = f"{results.method_label(method)} {statement}"
                claim = Claim("Time", dataset, text, pair, "ratio", theirs, (low, high), (method,))
                if len(pair) == 2:
                    _add_evidence(claim, [rounds(pair[0], "paper")], [rounds(pair[1], "paper")])
                yield claim
    yield _growth(results)


def _growth(results: Results) -> Claim:
    dataset = next(iter(results.datasets_in(results.of("batch_timing"))), "fashion_mnist")
    pair = [e for m in ("ap_perf", "baseline") for e in results.of("batch_timing", dataset, m)]
    statement = "AP-Perf falls further behind BaseLine as the batch grows"
    claim = Claim("Time", dataset, statement, pair, "ratio", None, (1, math.inf))
    sizes = {m["batch_size"] for entry in pair for m in entry.facts.get("measurements", [])}
    timed = {size: [rounds(entry, "paper", size) for entry in pair] for size in sizes}
    both = [size for size in sizes if len(pair) == 2 and all(timed[size])]
    if len(both) > 1:
        claim.remark = f"their ratio at batch {max(both)} over that at batch {min(both)}"
        large, small = timed[max(both)], timed[min(both)]
        _add_evidence(claim, [large[0], small[1]], [large[1], small[0]])
    return claim


def _add_evidence(claim: Claim, above: list[list[float]], below: list[list[float]]) -> None:
    if not all(above + below):
        return
    if not same_machine(*claim.entries):
        claim.remark = "the two methods were timed on different hardware"
        return
    ratio = time_ratio(above, below)
    claim.ours, claim.family = ratio.value, len(_STATEMENTS) + 1  # with the growth
    if ratio.freedom:
        claim.estimate = ratio
    else:
        claim.too_little = "one round gives no interval"
