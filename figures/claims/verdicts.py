"""A statement of the paper with our evidence, and the rule that turns it into a verdict."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from figures.render import notes
from figures.render.wording import counted
from figures.results import Entry, Results
from figures.stats.intervals import LEVEL, Corrected, Estimate, Interval, difference, holm

ENOUGH_SEEDS = 5
MEANINGS = {
    "reproduced": "The claim holds, with the paper's data and protocol and at least five seeds.",
    "contradicted": "The claim fails, with the paper's data and protocol and at least five seeds.",
    "agrees": "The claim holds, but the protocol differs from the paper's, or seeds are few.",
    "disagrees": "The claim fails, but the protocol differs from the paper's, or seeds are few.",
    "inconclusive": "The evidence allows both: that the claim holds, and that it fails.",
    "no verdict": "The data are not the paper's, or it makes no such claim.",
    "not run": "A run that it needs is absent.",
}
HOLDS, FAILS = ("reproduced", "agrees"), ("contradicted", "disagrees")
UNJUDGED = ("no verdict", "not run")
ABOVE_ZERO, BELOW_ZERO = (0.0, math.inf), (-math.inf, 0.0)


@dataclass
class Claim:
    topic: str
    dataset: str
    statement: str
    entries: Sequence[Entry] = ()  # all that were planned for it
    unit: str = "points"  # of tpr or of a share; or "share", "ratio", "degrees"
    theirs: float | None = None
    holds_within: Interval = ABOVE_ZERO
    about: tuple[Any, ...] = ()  # what it compares, such as two methods and an FPR
    #: How many claims of this topic and dataset are corrected together, whichever were run.
    family: int = 1
    their_estimate: Estimate | None = None  # where the paper gives its spread over seeds
    ours: float | None = None  # None if it was not run
    estimate: Estimate | None = None  # None without repeats
    seeds: int = 1
    settled: bool | None = None  # whether it holds, where no sampling error can change that
    shown_interval: Interval | None = None  # of a settled claim, whose verdict does not rest on it
    on_other_test_sets: Callable[[], Interval] | None = None  # a bootstrap, run only if asked for
    too_little: str = ""  # why the evidence cannot decide it
    not_made: str = ""  # why the paper makes no such claim here
    remark: str = ""
    # `judge` sets the rest.
    verdict: str = "not run"
    why_no_verdict: str = ""
    departures: Sequence[str] = ()  # all that keeps it from `reproduced` or `contradicted`
    corrected: Corrected | None = None  # where the verdict rests on a test

    @property
    def interval(self) -> Interval | None:
        return self.estimate.interval() if self.estimate else self.shown_interval

    @property
    def p_value(self) -> float | None:
        """Against the nearer end of the range in which the claim holds."""
        if self.estimate is None or self.too_little or self.why_no_verdict:
            return None
        return max(self.estimate.p_value(end) for end in self.holds_within if math.isfinite(end))

    @property
    def size(self) -> str:
        """Whether our effect is as large as the paper's, by Welch's test; "" if none can tell."""
        if self.seeds < ENOUGH_SEEDS or not (self.estimate and self.their_estimate):
            return ""
        gap = difference(self.estimate, self.their_estimate)
        if gap.p_value(0) >= 1 - LEVEL:
            return "consistent"
        return "larger" if (gap.value > 0) != (self.holds_within == BELOW_ZERO) else "smaller"


def judge(results: Results, claims: list[Claim]) -> list[Claim]:
    families = defaultdict(list)
    for claim in claims:
        if results.smoke or any(entry.record for entry in claim.entries):
            reasons = notes.not_comparable(results, claim.dataset, claim.entries)
            claim.why_no_verdict = "; ".join(reasons) or claim.not_made
        if claim.why_no_verdict:
            claim.theirs = claim.their_estimate = None
        if (p_value := claim.p_value) is not None:
            families[claim.topic, claim.dataset, claim.family].append((claim, p_value))
    for (*_, size), tests in families.items():
        for (claim, _), corrected in zip(tests, holm([p for _, p in tests], size), strict=True):
            claim.corrected = corrected
    for claim in claims:
        if claim.ours is not None:
            claim.departures = [] if results.smoke else _departures(results, claim)
            claim.verdict = _verdict(claim, claim.ours)
    return claims


def _verdict(claim: Claim, ours: float) -> str:
    if claim.why_no_verdict:
        return "no verdict"
    holds = claim.settled
    if claim.corrected and claim.corrected.p_value < 1 - LEVEL:
        holds = claim.holds_within[0] < ours < claim.holds_within[1]
    if holds is None:
        return "inconclusive"
    as_in_the_paper, otherwise = HOLDS if holds else FAILS
    return otherwise if claim.departures else as_in_the_paper


def _departures(results: Results, claim: Claim) -> list[str]:
    found = notes.attributed_differences(results, claim.entries)
    if claim.seeds < ENOUGH_SEEDS:
        found.append(f"only {counted(claim.seeds, 'seed')}")
    return found or ([] if results.preset == "paper" else [f"preset {results.preset}"])
