"""A statement of the paper with our evidence, and the rule that turns it into a verdict."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from figures import paper
from figures.render import notes
from figures.render.wording import counted
from figures.results import Entry, Results
from figures.stats.holm import Corrected, holm
from figures.stats.intervals import Estimate, Interval, difference

LEVEL = 0.95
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
VERDICTS = tuple(MEANINGS)
HOLDS, FAILS = ("reproduced", "agrees"), ("contradicted", "disagrees")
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
    about: tuple[str | float, ...] = ()  # what it compares, such as two methods and an FPR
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


@dataclass(frozen=True)
class Finding:
    """A claim, judged."""

    claim: Claim
    verdict: str
    why_no_verdict: str
    departures: tuple[str, ...]  # all that keeps it from `reproduced` or `contradicted`
    corrected: Corrected | None  # where the verdict rests on a test

    @property
    def theirs(self) -> float | None:
        return None if self.why_no_verdict else self.claim.theirs

    @property
    def interval(self) -> Interval | None:
        estimate = self.claim.estimate
        return estimate.interval(LEVEL) if estimate else self.claim.shown_interval

    @property
    def corrected_interval(self) -> Interval | None:
        estimate = self.claim.estimate
        return estimate.interval(self.corrected.level) if estimate and self.corrected else None

    @property
    def size(self) -> str:
        """Whether our effect is as large as the paper's, by Welch's test; "" if none can tell."""
        claim = self.claim
        if claim.seeds < ENOUGH_SEEDS:  # so wide an interval is consistent with anything
            return ""
        if self.why_no_verdict or not (claim.estimate and claim.their_estimate):
            return ""
        gap = difference(claim.estimate, claim.their_estimate)
        if gap.p_value(0) >= 1 - LEVEL:
            return "consistent"
        return "larger" if (gap.value > 0) != (claim.holds_within == BELOW_ZERO) else "smaller"


def judge(results: Results, claims: Sequence[Claim]) -> list[Finding]:
    families: dict[tuple[str, str, int], dict[int, float]] = defaultdict(dict)
    for place, claim in enumerate(claims):
        if not _why_no_verdict(results, claim) and (p := p_value(claim)) is not None:
            families[claim.topic, claim.dataset, claim.family][place] = p
    corrected: dict[int, Corrected] = {}
    for (*_, size), tests in families.items():
        corrected.update(zip(tests, holm([*tests.values()], size, 1 - LEVEL), strict=True))
    return [_finding(results, claim, corrected.get(place)) for place, claim in enumerate(claims)]


def p_value(claim: Claim) -> float | None:
    """Against the nearer end of the range in which the claim holds."""
    if claim.estimate is None or claim.too_little:
        return None
    return max(claim.estimate.p_value(end) for end in claim.holds_within if math.isfinite(end))


def _finding(results: Results, claim: Claim, corrected: Corrected | None) -> Finding:
    why, departures = _why_no_verdict(results, claim), _departures(results, claim)
    holds = claim.settled
    if claim.ours is not None and corrected and corrected.p_value < 1 - LEVEL:
        holds = claim.holds_within[0] < claim.ours < claim.holds_within[1]
    if claim.ours is None:
        verdict = "not run"
    elif why:
        verdict = "no verdict"
    elif holds is None:
        verdict = "inconclusive"
    else:
        verdict = (HOLDS if holds else FAILS)[bool(departures)]
    return Finding(claim, verdict, why, departures, corrected)


def _why_no_verdict(results: Results, claim: Claim) -> str:
    if claim.ours is None and not results.smoke and not any(e.record for e in claim.entries):
        return ""
    return paper.why_not_comparable(results, claim.dataset, claim.entries) or claim.not_made


def _departures(results: Results, claim: Claim) -> tuple[str, ...]:
    if claim.ours is None or results.smoke:
        return ()
    found = notes.attributed_differences(results, claim.entries)
    if claim.seeds < ENOUGH_SEEDS:
        found.append(f"only {counted(claim.seeds, 'seed')}")
    return tuple(found or ([] if results.preset == "paper" else [f"preset {results.preset}"]))
