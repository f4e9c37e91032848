"""The report's first screen: a verdict and a sentence on each of the paper's main claims."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from figures import paper
from figures.claims import judged_claims
from figures.claims.accuracy import RIVALS
from figures.claims.verdicts import ENOUGH_SEEDS, FAILS, HOLDS, MEANINGS, UNJUDGED, Claim
from figures.render import notes
from figures.render.wording import counted, in_words, level_phrase, quantity, rate
from figures.results import DatasetInfo, Results, grouped
from figures.stats.probes import STARTS, probed

#: A main claim has several parts, such as the top and 1%, whose verdicts may differ.
SUMMARIES = MEANINGS | {
    "partly shown": "Some of its parts hold, and the others are inconclusive or were not run.",
    "mixed": "Some of its parts hold, and some fail.",
}
PRESETS = {
    "paper": "That preset trains as the paper did.",
    "quick": "The preset quick is a cheap stand-in for the paper's protocol, with a tenth of the "
    "epochs at ten times the learning rate. It cannot judge whether the delayed sample helps, "
    "since at that rate the delayed sample is soon replaced.",
    "tuned": "The preset tuned searches for each method's own settings, where the paper gives one "
    "learning rate to all. It trains for a tenth of the paper's epochs, and averages the weights.",
}
_SOURCES = {
    "paper": "Under the paper's own protocol (published)",
    "tuned": "When each method gets its own settings (tuned, published)",
}


class Line(NamedTuple):
    verdict: str  # a key of SUMMARIES
    sentence: str
    source: str = ""  # one of _SOURCES, unless it is from the report's own records


_Lines = Callable[[Results, Sequence[Claim]], Iterator[Line]]
_NAMES = {"baseline": "cross-entropy", "tfco": "TFCO (our settings)"}
RANKING_TOPICS = ("Accuracy", "The authors' TFCO")


def headline(results: Results, claims: Sequence[Claim]) -> str:
    """From DeepTopPush's leads in the paper's table. Too few seeds are not "no clear lead"."""
    leads = [c for c in claims if c.topic in RANKING_TOPICS and c.about[0] == "deeptoppush"]
    if not (judged := [claim for claim in leads if claim.verdict not in UNJUDGED]):
        return "These runs cannot judge the paper's ranking, which needs its methods on its data."
    datasets = defaultdict(list)
    for dataset in dict.fromkeys(claim.dataset for claim in judged):
        own = [claim for claim in judged if claim.dataset == dataset]
        ready = {c.about[1] for c in own if c.seeds >= ENOUGH_SEEDS or c.verdict != "inconclusive"}
        own = [claim for claim in own if claim.about[1] in ready] or own
        said = _standing(results, own) if ready else "cannot be judged yet"
        seeds = min(claim.seeds for claim in own)
        few = f" (with only {counted(seeds, 'seed')})" if seeds < ENOUGH_SEEDS else ""
        datasets[said].append(results.dataset_label(dataset) + few)
    parts = [f"on {in_words(labels)}, DeepTopPush {said}" for said, labels in datasets.items()]
    verdicts = {claim.verdict for claim in judged}
    state = "does not hold" if verdicts & {*FAILS} else "is undecided"
    if verdicts & {*HOLDS}:
        state = "holds as far as tested" if verdicts <= {*HOLDS} else "holds in part"
    changed = results.preset != "paper" or any(notes.differences(c.entries) for c in judged)
    start = "With other settings than its own, the paper" if changed else "The paper"
    sentence = f"{start} {state}: {'; '.join(parts)}."
    return sentence.replace("Pat&Mat-NP", "Pat&Mat-NP (which lacks its delayed sample)", 1)


def _standing(results: Results, claims: Sequence[Claim]) -> str:
    """Such as "beats cross-entropy and trails TFCO at 1%"."""
    rivals: dict[str, list[str]] = {"beats": [], "trails": [], "has no clear lead over": []}
    for rival in dict.fromkeys(claim.about[1] for claim in claims):
        own = [claim for claim in claims if claim.about[1] == rival]
        name, levels = _NAMES.get(rival) or results.method_label(rival), defaultdict(list)
        for claim in own:
            if claim.verdict != "inconclusive" and claim.interval and math.prod(claim.interval) > 0:
                verb = "beats" if claim.interval[0] > 0 else "trails"
                levels[verb].append(level_phrase(claim.about[2], ""))
        for verb, where in levels.items():
            rivals[verb].append(name if len(where) == len(own) else f"{name} {where[0]}")
        if not levels:
            rivals["has no clear lead over"].append(name)
    clauses = [f"{verb} {in_words(names)}" for verb, names in rivals.items() if names]
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))


def answers(results: Results, claims: Sequence[Claim]) -> dict[str, list[Line]]:
    """By main claim: a line for each dataset, and then what other published presets add."""
    datasets = {name: DatasetInfo(results.dataset_label(name), True) for name in paper.COUNTS}
    others = {}
    for preset in set() if results.smoke else {*_SOURCES} & {*results.published} - {results.preset}:
        entries = [entry for entry in results.published[preset] if entry.dataset in datasets]
        published = replace(results, preset=preset, entries=entries, datasets=datasets)
        others[preset] = published, judged_claims(published)

    def lines(make: _Lines, *presets: str) -> list[Line]:
        found = [*make(results, claims)]
        added = [
            line._replace(source=_SOURCES[preset])
            for preset in filter(others.__contains__, presets)
            for line in make(*others[preset])
            if line not in found  # presets can share a timing
        ]
        return (found or [Line("not run", "This report has no runs for it.")]) + added

    delayed = lines(_leads("Accuracy", "patmat_np"), "paper")
    delayed += [line for line in lines(_probes, "paper") if line.verdict != "not run"]
    prior_art = lines(_leads("Accuracy", "tfco", "ap_perf"), *_SOURCES)
    prior_art += _leads("The authors' TFCO", "tfco_authors")(results, claims)
    stand_ins = _leads("Malware", "baseline")(results, claims)
    malware = (
        f"The paper's data are proprietary, so its {paper.MALWARE_DETECTED:.0%} at an FPR of "
        f"{rate(paper.MALWARE_FPR)} cannot be checked."
    )
    return {
        "DeepTopPush beats cross-entropy": lines(_leads("Accuracy", "baseline"), *_SOURCES),
        "It beats the prior art": sorted(prior_art, key=lambda line: bool(line.source)),
        "The delayed sample helps": delayed,
        "It is the best below 1%": lines(_leads("Best below 1%", *RIVALS), "paper"),
        "It costs little time": lines(_time, "paper"),
        "It detects malware": [Line("not run", malware), *stand_ins],
    }


def lacking(results: Results) -> Iterator[str]:
    """Which of the paper's seeds and datasets these results lack."""
    finished = grouped([run for run in results.on_one_task.of("run") if run.record], "dataset")
    for dataset, made in finished.items():
        counts = {m: sum(e.method == m for e in made) for m in paper.TPR.get((dataset, 0.01), {})}
        too_few = any(count < paper.SEEDS for count in counts.values())
        if too_few and not notes.not_comparable(results, dataset, made):
            parts = [f"{n} for {results.method_label(m)}" for m, n in counts.items()]
            have = in_words(parts) if len({*counts.values()}) > 1 else max(counts.values())
            label = results.dataset_label(dataset)
            yield f"The paper has {paper.SEEDS} seeds a method. On {label} we have {have}."
    if absent := [results.dataset_label(d) for d in paper.NOT_OBTAINED if d not in finished]:
        yield f"Of the datasets in the paper's table, we could not get {in_words(absent)}."


def _joint_verdict(parts: Sequence[Claim]) -> str:
    verdicts = {claim.verdict for claim in parts}
    holds, fails = ([name for name in names if name in verdicts] for names in (HOLDS, FAILS))
    if fails:
        return "mixed" if holds else fails[0]
    if holds:
        return holds[-1] if verdicts <= {*HOLDS, "no verdict"} else "partly shown"
    return "inconclusive" if "inconclusive" in verdicts else "no verdict"


def _by_dataset(results: Results, parts: Sequence[Claim]) -> Iterator[tuple[str, list[Claim]]]:
    """The label and the claims of each dataset with a verdict, or else of each that is measured."""
    measured = [claim for claim in parts if claim.ours is not None]
    judged = [claim for claim in measured if claim.verdict != "no verdict"]
    for dataset in dict.fromkeys(claim.dataset for claim in judged or measured):
        yield results.dataset_label(dataset), [claim for claim in parts if claim.dataset == dataset]


def _leads(topic: str, *rivals: str) -> _Lines:
    def lines(results: Results, claims: Sequence[Claim]) -> Iterator[Line]:
        pairs = [("deeptoppush", rival) for rival in rivals]
        parts = [claim for claim in claims if claim.topic == topic and claim.about[:2] in pairs]
        for label, own in _by_dataset(results, parts):
            levels = {r: [c for c in own if c.about[1] == r and c.ours is not None] for r in rivals}
            clauses = [_lead(results.method_label(r), levels[r]) for r in rivals if levels[r]]
            if absent := [results.method_label(rival) for rival in rivals if not levels[rival]]:
                clauses.append(f"{in_words(absent)} {'were' if len(absent) > 1 else 'was'} not run")
            yield Line(_joint_verdict(own), f"On {label}, its lead {'; '.join(clauses)}.")

    return lines


def _lead(rival: str, levels: Sequence[Claim]) -> str:
    ours = [f"{quantity(c.ours, 'points')} {level_phrase(c.about[2], '')}" for c in levels]
    aside = counted(levels[0].seeds, "seed")
    if theirs := [quantity(c.theirs, "points") for c in levels if c.theirs is not None]:
        aside += f"; paper: {in_words(theirs)}"
    return f"over {rival} is {in_words(ours).replace(' at', ' points at', 1)} ({aside})"


def _time(results: Results, claims: Sequence[Claim]) -> Iterator[Line]:
    parts = [claim for claim in claims if (claim.topic, claim.about) == ("Time", ("deeptoppush",))]
    for label, (claim,) in _by_dataset(results, parts):
        took = f"its step takes {quantity(claim.ours, 'ratio')} the time of BaseLine's"
        theirs = f" (paper: {quantity(claim.theirs, 'ratio')})" if claim.theirs else ""
        yield Line(claim.verdict, f"On {label}, {took}{theirs}.")


def _probes(results: Results, claims: Sequence[Claim]) -> Iterator[Line]:
    for claim in claims:
        if claim.about[:1] == ("is_true",) and claim.ours is not None:
            hits = {m: probed(v, "is_true") for m, v in grouped(claim.entries, "method").items()}
            delayed, basic = hits["deeptoppush"].mean(), hits["patmat_np"].mean()
            theirs = " (paper: {:.0%} and {:.1%})".format(*paper.TRUE_THRESHOLD_SHARES)
            yield Line(
                claim.verdict,
                f"On {results.dataset_label(claim.dataset)}, from {STARTS[claim.about[1]]}, a step "
                f"finds the highest training negative {delayed:.0%} of the time with it and "
                f"{basic:.0%} without{theirs if claim.theirs else ''}.",
            )
