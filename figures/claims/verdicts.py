"""A statement of the paper with our evidence, and the rule that turns it into a verdict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from figures import paper
from figures.results import Entry, Results
from figures.stats.intervals import Interval
from figures.text import notes
from figures.text.wording import counted

LEVEL = 0.95
ENOUGH_SEEDS = 5
MEANINGS = {
    "reproduced": "The claim holds, with the paper's data and protocol and at least five seeds.",
    "contradicted": "The claim fails, with the paper's data and protocol and at least five seeds.",
    "agrees": "The claim holds, but the protocol differs from the paper's.",
    "disagrees": "The claim fails, but the protocol differs from the paper's.",
    "inconclusive": "The evidence allows both: that the claim holds, and that it fails.",
    "no verdict": "The data are not the paper's, or it makes no such claim.",
    "not run": "A run that it needs is absent.",
}
VERDICTS = tuple(MEANINGS)
UNJUDGED = ("no verdict", "not run")
ABOVE_ZERO, BELOW_ZERO = (0.0, math.inf), (-math.inf, 0.0)


@dataclass(frozen=True)
class Claim:
    topic: str
    dataset: str
    statement: str
    entries: Sequence[Entry] = ()  # all that were planned for it
    unit: str = "points"  # of tpr or of a share; or "share", "ratio", "degrees"
    theirs: float | None = None
    holds_within: Interval = ABOVE_ZERO
    ours: float | None = None  # None if it was not run
    interval: Callable[[float], Interval] | None = None  # at a given level
    seeds: int = 1
    settled: bool | None = None  # whether it holds, where no sampling error can change that
    too_little: str = ""  # why the evidence cannot decide it
    not_made: str = ""  # why the paper makes no such claim here
    departures: tuple[str, ...] = ()  # from the paper's protocol, beyond those of the entries
    remark: str = ""


def why_no_verdict(results: Results, claim: Claim) -> str:
    if claim.ours is None and not results.smoke and not any(e.record for e in claim.entries):
        return ""
    return paper.why_not_comparable(results, claim.dataset, claim.entries) or claim.not_made


def is_comparison(results: Results, claim: Claim) -> bool:
    """Whether its verdict rests on an interval, so that it counts in the correction."""
    decidable = claim.interval is not None and claim.settled is None and not claim.too_little
    return decidable and not why_no_verdict(results, claim)


def corrected_level(comparisons: int) -> float:
    """Bonferroni's: all the intervals then hold together with probability LEVEL."""
    return 1 - (1 - LEVEL) / max(1, comparisons)


def departures(results: Results, claim: Claim) -> list[str]:
    """All that keeps a verdict from being `reproduced` or `contradicted`."""
    if claim.ours is None:
        return []
    found = [*notes.attributed_differences(results, claim.entries), *claim.departures]
    if claim.seeds < ENOUGH_SEEDS:
        found.append(f"only {counted(claim.seeds, 'seed')}")
    return found or ([] if results.preset == "paper" else [f"preset {results.preset}"])


def verdict(results: Results, claim: Claim, level: float) -> str:
    if claim.ours is None:
        return "not run"
    if why_no_verdict(results, claim):
        return "no verdict"
    holds = claim.settled
    if claim.interval and is_comparison(results, claim):
        (low, high), (least, most) = claim.interval(level), claim.holds_within
        if least < low and high < most:
            holds = True
        elif high < least or most < low:
            holds = False
    if holds is None:
        return "inconclusive"
    if departures(results, claim):
        return "agrees" if holds else "disagrees"
    return "reproduced" if holds else "contradicted"
