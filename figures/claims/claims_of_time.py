"""The paper's claims about time, judged on the plain step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from figures import paper
from figures.claims.verdicts import Claim
from figures.results import Entry, Results
from figures.stats.intervals import ratio_of_medians, ratio_of_timings
from figures.tables.timing import measurement, same_machine

# The paper's words are "only slightly" for 1.1, "similar" for 1.6, and "much slower" for 16 to 22.
SLIGHTLY, MUCH = 1.25, 2.0
_STATEMENTS = {
    "deeptoppush": (
        f"is only slightly slower than BaseLine (under {SLIGHTLY}×)",
        (-math.inf, SLIGHTLY),
    ),
    "ap_perf": (f"is much slower than BaseLine (over {MUCH:g}×)", (MUCH, math.inf)),
}


def claims(results: Results) -> Iterator[Claim]:
    for dataset in paper.SECONDS_PER_EPOCH:
        for method, (statement, within) in _STATEMENTS.items():
            if theirs := paper.time_ratio(dataset, method):
                slow, base = (results.of("timing", dataset, m) for m in (method, "baseline"))
                text = f"{paper.method_label(results, method)} {statement}"
                claim = Claim(
                    "Time", dataset, text, slow + base, "ratio", theirs, within, (method,)
                )
                yield _with_evidence(claim, [_rounds(slow)], [_rounds(base)])
    yield _growth(results)


def _growth(results: Results) -> Claim:
    dataset = next(iter(results.datasets_in(results.of("batch_timing"))), "fashion_mnist")
    slow, base = (results.of("batch_timing", dataset, m) for m in ("ap_perf", "baseline"))
    statement = "AP-Perf falls further behind BaseLine as the batch grows"
    claim = Claim("Time", dataset, statement, slow + base, "ratio", None, (1, math.inf))
    sizes = {m["batch_size"] for entry in slow for m in entry.facts.get("measurements", [])}
    sizes = {size for size in sizes if _rounds(slow, size) and _rounds(base, size)}
    if len(sizes) < 2:
        return claim
    small, large = min(sizes), max(sizes)
    claim = replace(claim, remark=f"their ratio at batch {large} over that at batch {small}")
    above = [_rounds(slow, large), _rounds(base, small)]
    return _with_evidence(claim, above, [_rounds(base, large), _rounds(slow, small)])


def _rounds(entries: Sequence[Entry], batch_size: int | None = None) -> list[float]:
    found = measurement(entries[0], "paper", batch_size) if entries else {}
    return list(found.get("seconds_per_step", []))


def _with_evidence(claim: Claim, above: list[list[float]], below: list[list[float]]) -> Claim:
    if not (rounds := min(map(len, above + below))):
        return claim
    if not same_machine(claim.entries[0], claim.entries[-1]):
        return replace(claim, remark="the two methods were timed on different hardware")
    return replace(
        claim,
        ours=ratio_of_medians(above, below),
        estimate=ratio_of_timings(above, below) if rounds > 1 else None,
        family=len(_STATEMENTS) + 1,  # with the growth
        too_little="one round gives no interval" * (rounds == 1),
    )
