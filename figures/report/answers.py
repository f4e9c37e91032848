"""The report's first screen: a verdict and a sentence on each of the paper's main claims."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from figures import paper
from figures.claims.findings import findings
from figures.claims.verdicts import FAILS, HOLDS, MEANINGS, Finding
from figures.render.wording import counted, in_words, quantity, rate
from figures.results import DatasetInfo, Results
from figures.stats.probes import STARTS, probed

#: A main claim has several parts, such as the top and 1%, whose verdicts may differ.
SUMMARIES = MEANINGS | {
    "partly shown": "Some of its parts hold, and the others are inconclusive or were not run.",
    "mixed": "Some of its parts hold, and some fail.",
}
_PRESETS = {
    "paper": "That preset trains as the paper did.",
    "quick": "The preset quick is a cheap stand-in for the paper's protocol, with a tenth of the "
    "epochs at ten times the learning rate. It cannot judge whether the delayed sample helps, "
    "since at that rate the delayed sample is soon replaced.",
    "tuned": "The preset tuned searches for each method's own learning rate, where the paper gives "
    "one rate to all, and trains for a tenth of the paper's epochs.",
}
_WEAKENED = "At this preset's learning rate, that says little about the paper's claim."
_SOURCES = {
    "paper": "Under the paper's own protocol (published)",
    "quick": "Under the cheap stand-in quick (published)",
    "tuned": "When each method gets its own learning rate (tuned, published)",
}


@dataclass(frozen=True)
class Line:
    verdict: str  # a key of SUMMARIES
    sentence: str
    preset: str = ""  # the published one that it comes from, unless from the report's own records

    @property
    def source(self) -> str:
        return _SOURCES.get(self.preset, "")


@dataclass(frozen=True)
class Answer:
    claim: str
    lines: Sequence[Line]  # the first is from the report's own records


_Lines = Callable[[Results, Sequence[Finding]], Iterator[Line]]


def answers(results: Results) -> list[Answer]:
    others = {
        preset: _published(results, preset)
        for preset in _SOURCES
        if preset != results.preset and preset in results.published and not results.smoke
    }
    own, judged = findings(results), {preset: findings(r) for preset, r in others.items()}

    def lines(make: _Lines, *presets: str) -> list[Line]:
        """Our own, and what these published presets add. A stand-in only fills a gap."""
        first, *rest = [*make(results, own)] or [Line("not run", "This report has no runs for it.")]
        found = [first, *(line for line in rest if line.verdict != "inconclusive")]
        for preset in filter(others.__contains__, presets):
            line = next(make(others[preset], judged[preset]), None)
            fills_in = preset != "quick" or first.verdict in ("not run", "inconclusive")
            if line and fills_in and line != first:  # presets can share a timing
                found.append(replace(line, preset=preset))
        return found

    def against(*rivals: str) -> _Lines:
        return partial(_leads, "Accuracy", rivals)

    probes = [line for line in lines(_probes, "paper") if line.verdict != "not run"]
    delayed, *others_delayed = lines(against("patmat_np"), "paper")
    if results.preset == "quick" and delayed.verdict != "not run":
        delayed = replace(delayed, sentence=f"{delayed.sentence} {_WEAKENED}")
    malware = (
        f"The paper's data are proprietary, so its {paper.MALWARE_DETECTED:.0%} at an FPR of "
        f"{rate(paper.MALWARE_FPR)} cannot be checked."
    )
    return [
        Answer("DeepTopPush beats cross-entropy", lines(against("baseline"), *_SOURCES)),
        Answer("It beats the prior art", lines(against("tfco", "ap_perf"), *_SOURCES)),
        Answer("The delayed sample helps", [delayed, *others_delayed, *probes]),
        Answer("It costs little time", lines(_time, "paper", "quick")),
        Answer(
            "It detects malware",
            [Line("not run", malware), *_leads("Malware", ("baseline",), results, own)],
        ),
    ]


def in_short(found: Sequence[Answer]) -> str:
    """The verdicts of the report's own records, counted."""
    counts = Counter(answer.lines[0].verdict for answer in found)
    parts = [f"“{verdict}” for {counts[verdict]}" for verdict in SUMMARIES if counts[verdict]]
    return f"Of the paper's {len(found)} main claims, the verdict here is {in_words(parts)}."


def about_presets(results: Results, found: Sequence[Answer]) -> list[str]:
    """What the report's preset is, and what the stand-in is where it fills a gap."""
    stands_in = any(line.preset == "quick" for answer in found for line in answer.lines)
    presets = [results.preset, *["quick"] * stands_in]
    return [_PRESETS[preset] for preset in presets if preset in _PRESETS]


def seeds_in(results: Results) -> list[str]:
    """How many of the paper's seeds each of its datasets has, where some are lacking."""
    said = []
    for dataset in results.datasets_in(results.of("run")):
        made = [entry for entry in results.of("run", dataset) if entry.record]
        methods = paper.TPR.get((dataset, 0.01), {})
        counts = {method: sum(entry.method == method for entry in made) for method in methods}
        comparable = made and not paper.why_not_comparable(results, dataset, made)
        if comparable and any(count < paper.SEEDS for count in counts.values()):
            parts = [
                f"{n or 'none'} of {paper.method_label(results, m)}" for m, n in counts.items()
            ]
            if len(set(counts.values())) == 1:
                parts = [f"{max(counts.values())} of each method"]
            label = results.dataset_label(dataset)
            said.append(f"Of the paper's {paper.SEEDS} seeds, {label} has {in_words(parts)}.")
    return said


def summary(parts: Sequence[Finding]) -> str:
    verdicts = {finding.verdict for finding in parts}
    holds, fails = ([name for name in names if name in verdicts] for names in (HOLDS, FAILS))
    if holds and fails:
        return "mixed"
    if fails:
        return fails[0]
    if holds:
        return holds[-1] if verdicts <= {*HOLDS, "no verdict"} else "partly shown"
    return "inconclusive" if "inconclusive" in verdicts else "no verdict"


def _published(results: Results, preset: str) -> Results:
    datasets = {
        name: DatasetInfo(paper.dataset_label(results, name), True) for name in paper.COUNTS
    }
    entries = [entry for entry in results.published[preset] if entry.dataset in datasets]
    return Results(preset, entries, results.methods, datasets, results.root)


def _by_dataset(results: Results, parts: Sequence[Finding]) -> Iterator[tuple[str, list[Finding]]]:
    """Each dataset's label and findings, where any is measured. Those with a verdict come first."""
    measured = [finding for finding in parts if finding.claim.ours is not None]
    ordered = sorted(measured, key=lambda finding: finding.verdict == "no verdict")
    has_verdict = any(finding.verdict != "no verdict" for finding in measured)
    for dataset in dict.fromkeys(finding.claim.dataset for finding in ordered):
        own = [finding for finding in parts if finding.claim.dataset == dataset]
        if not has_verdict or summary(own) != "no verdict":
            yield paper.dataset_label(results, dataset), own


def _leads(
    topic: str, rivals: Sequence[str], results: Results, found: Sequence[Finding]
) -> Iterator[Line]:
    pairs = [("deeptoppush", rival) for rival in rivals]
    parts = [f for f in found if f.claim.topic == topic and f.claim.about[:2] in pairs]
    for label, own in _by_dataset(results, parts):
        clauses = []
        for rival in rivals:
            levels = [f for f in own if f.claim.about[1] == rival and f.claim.ours is not None]
            name = paper.method_label(results, rival)
            clauses.append(_lead(name, levels) if levels else f"{name} was not run")
        yield Line(summary(own), f"On {label}, {'; '.join(clauses)}.")


def _lead(rival: str, levels: Sequence[Finding]) -> str:
    ours = [
        f"{quantity(f.claim.ours, 'points')}{' points' * (f is levels[0])} "
        f"at {'the top' if f.claim.about[2] == 'top' else '1%'}"
        for f in levels
    ]
    theirs = [quantity(f.theirs, "points") for f in levels if f.theirs is not None]
    aside = counted(levels[0].claim.seeds, "seed") + f"; paper: {in_words(theirs)}" * bool(theirs)
    return f"its lead over {rival} is {in_words(ours)} ({aside})"


def _time(results: Results, found: Sequence[Finding]) -> Iterator[Line]:
    parts = [f for f in found if (f.claim.topic, f.claim.about) == ("Time", ("deeptoppush",))]
    for label, (finding,) in _by_dataset(results, parts):
        took = f"its step takes {quantity(finding.claim.ours, 'ratio')} the time of BaseLine's"
        theirs = f" (paper: {quantity(finding.theirs, 'ratio')})" * (finding.theirs is not None)
        yield Line(finding.verdict, f"On {label}, {took}{theirs}.")


def _probes(results: Results, found: Sequence[Finding]) -> Iterator[Line]:
    for finding in found:
        claim = finding.claim
        if claim.about[:1] == ("is_true",) and claim.ours is not None:
            delayed, basic = (
                probed([entry for entry in claim.entries if entry.method == method], "is_true")
                for method in ("deeptoppush", "patmat_np")
            )
            theirs = " (paper: {:.0%} and {:.1%})".format(*paper.TRUE_THRESHOLD_SHARES)
            yield Line(
                finding.verdict,
                f"On {paper.dataset_label(results, claim.dataset)}, from "
                f"{STARTS[str(claim.about[1])]}, a step finds the highest training negative "
                f"{delayed.mean():.0%} of the time with it and {basic.mean():.0%} without"
                f"{theirs * (finding.theirs is not None)}.",
            )
