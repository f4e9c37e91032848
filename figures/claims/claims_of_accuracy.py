"""The paper's claims about which method catches more positives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from figures import paper
from figures.claims.verdicts import BELOW_ZERO, LEVEL, Claim
from figures.render.wording import counted
from figures.results import Results
from figures.stats import scores
from figures.stats.intervals import mean_of
from figures.stats.paired import PairedRuns
from figures.stats.scores import Level

_DATASETS = ("fashion_mnist", "cifar100", "svhn", "3a4")
_TABLE_3 = [
    (one, other, level)
    for level in scores.PAPER_LEVELS
    for one, other in (
        *(("deeptoppush", other) for other in ("baseline", "patmat_np", "tfco", "ap_perf")),
        *((one, "baseline") for one in ("patmat_np", "tfco", "ap_perf")),
    )
]
# The paper's text: on CIFAR-100, DeepTopPush is "significantly the best" at every FPR below 1%.
_FIGURE_4A = [
    ("deeptoppush", other, level)
    for level in paper.FIGURE_4A_RATES
    for other in ("baseline", "patmat_np", "tfco", "ap_perf")
]
_AUTHORS_TFCO = [("deeptoppush", "tfco_authors", level) for level in scores.PAPER_LEVELS]
_MALWARE = [("deeptoppush", other, "top") for other in ("baseline", "patmat_np", "patmat_np_1e-3")]
_IMAGENET = [("deeptoppush", "pretrained", "top")]


def claims(results: Results) -> Iterator[Claim]:
    for dataset in _DATASETS:
        yield from _comparisons(results, "Accuracy", dataset, _TABLE_3)
    yield from _comparisons(results, "Best below 1%", paper.FIGURE_4A_DATASET, _FIGURE_4A)
    yield from _comparisons(results, "The authors' TFCO", "fashion_mnist", _AUTHORS_TFCO)
    yield from _comparisons(results, "A pretrained network", "imagenet", _IMAGENET)
    yield Claim(
        "Malware",
        "malware",
        "DeepTopPush detects 46% of malware at an FPR of 0.001%, and is the best there",
        unit="share",
        theirs=paper.MALWARE_DETECTED,
        remark="the paper's data are proprietary",
    )
    for dataset in results.datasets_in(results.of("run")):
        if dataset not in (*_DATASETS, "imagenet"):  # other data, which get no verdict
            is_malware = dataset in ("ember", "sandbox_reports")
            topic, pairs = ("Malware", _MALWARE) if is_malware else ("Accuracy", _TABLE_3)
            planned = set(results.methods_in(results.of("run", dataset)))
            both = [pair for pair in pairs if {pair[0], pair[1]} <= planned]
            yield from _comparisons(results, topic, dataset, both)
    for dataset in results.datasets_in(results.of("run")):
        yield from _comparisons(results, "Added methods", dataset, _added_pairs(results, dataset))


def _added_pairs(results: Results, dataset: str) -> list[tuple[str, str, Level]]:
    """A user's own methods against DeepTopPush and BaseLine. They get intervals, and no verdict."""
    methods = results.methods_in(results.of("run", dataset))
    return [
        (one, other, level)
        for one in filter(paper.is_added, methods)
        for level in scores.PAPER_LEVELS
        for other in ("deeptoppush", "baseline")
        if other in methods
    ]


def _comparisons(
    results: Results, topic: str, dataset: str, pairs: Sequence[tuple[str, str, Level]]
) -> Iterator[Claim]:
    methods = {method for pair in pairs for method in pair[:2]}
    entries = [entry for entry in results.of("run", dataset) if entry.method in methods]
    comparable = not paper.why_not_comparable(results, dataset, entries)
    runs = PairedRuns(entries, [pair[2] for pair in pairs])
    for one, other, level in pairs:
        # Stand-in data are not asked to repeat the exceptions in the paper's table.
        follow_table = comparable or not (results.smoke or any(e.record for e in entries))
        claim = _stated(results, topic, dataset, one, other, level, follow_table)
        own = [entry for entry in entries if entry.method in (one, other)]
        claim = replace(claim, entries=own, about=(one, other, level), family=len(pairs))
        yield _with_evidence(claim, runs, one, other, level)


def _stated(
    results: Results, topic: str, dataset: str, one: str, other: str, level: Level, follow: bool
) -> Claim:
    names = [paper.method_label(results, method) for method in (one, other)]
    where = scores.level_phrase(level)
    claim = Claim(topic, dataset, f"{names[0]} beats {names[1]} {where}")
    first, second = (paper.reported(dataset, level, method) for method in (one, other))
    if not follow:
        return claim
    if not (first and second):
        return replace(claim, not_made="the paper has no result for this pair")
    lead = first.mean - second.mean
    claim = replace(claim, theirs=lead, their_estimate=paper.lead(first, second))
    if lead > 0:
        return claim
    if other == "baseline":
        return replace(claim, remark="the paper's text says so, but its own table does not")
    if lead > -0.001:
        statement = f"{names[0]} is within a point of {names[1]} {where}"
        return replace(claim, statement=statement, holds_within=(-0.01, 0.01))
    return replace(
        claim, statement=f"{names[0]} trails {names[1]} {where}", holds_within=BELOW_ZERO
    )


def _with_evidence(claim: Claim, runs: PairedRuns, one: str, other: str, level: Level) -> Claim:
    pairs = runs.pairs(one, other)
    if not pairs or level not in runs.allowed:
        return replace(claim, remark=_why_unmeasured(claim, level in runs.allowed))
    leads, remarks = runs.leads(pairs, level), [claim.remark]
    if broken := sum(entry.status != "ok" for pair in pairs for entry in pair):
        remarks.append(f"{counted(broken, 'run')} that diverged or collapsed counted as 0")
    return replace(
        claim,
        ours=sum(leads) / len(leads),
        estimate=mean_of(leads, 1 / runs.positives, (-1, 1)) if len(leads) > 1 else None,
        on_other_test_sets=partial(runs.on_other_test_sets, pairs, level, LEVEL),
        seeds=len(leads),
        too_little="one seed cannot show how much seeds vary" * (len(leads) == 1),
        remark="; ".join(filter(None, remarks)),
    )


def _why_unmeasured(claim: Claim, measurable: bool) -> str:
    made = [entry for entry in claim.entries if entry.record]
    if len({entry.method for entry in made}) < 2:
        return ""
    if all(entry.status != "ok" for entry in made):
        return "every run diverged or collapsed"
    return "no seed has both runs" if measurable else "the test set is too small to measure it"
