"""The paper's claims about which method catches more positives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figures import paper
from figures.claims.verdicts import BELOW_ZERO, Claim
from figures.results import Entry, Results
from figures.stats import bootstrap, scores
from figures.stats.intervals import percentile_interval
from figures.stats.scores import Level
from figures.text.wording import counted

RESAMPLES = 20_000  # leaves several in each tail even for the full table's corrected level
_RESAMPLES_WITHOUT_VERDICT = 2_000  # which need only the 95% interval

_TABLE_3 = [
    (one, other, level)
    for level in scores.PAPER_LEVELS
    for one, other in (
        *(("deeptoppush", other) for other in ("baseline", "patmat_np", "tfco", "ap_perf")),
        *((one, "baseline") for one in ("patmat_np", "tfco", "ap_perf")),
    )
]
_MALWARE = [("deeptoppush", other, "top") for other in ("baseline", "patmat_np", "patmat_np_1e-3")]
_IMAGENET = [("deeptoppush", "pretrained", "top")]


@dataclass(frozen=True)
class _Measured:
    """A run's tpr at one level: on the test set, and on each of its resamples."""

    tpr: float
    resampled: NDArray[Any]


_Runs = dict[tuple[str, Level], dict[int, _Measured]]  # by method and level, then by seed


def claims(results: Results) -> Iterator[Claim]:
    for dataset in "fashion_mnist", "cifar100", "svhn", "3a4":
        yield from _comparisons(results, "Accuracy", dataset, _TABLE_3)
    yield from _comparisons(results, "A pretrained network", "imagenet", _IMAGENET)
    yield Claim(
        "Malware",
        "malware",
        "DeepTopPush detects 46% of malware at an FPR of 0.001%, and is the best there",
        unit="share",
        theirs=paper.MALWARE_DETECTED,
        remark="the paper's data are proprietary",
    )
    for topic, dataset, pairs in (  # stand-ins, which get no verdict
        ("Accuracy", "3a4_sample", _TABLE_3),
        ("Malware", "ember", _MALWARE),
        ("Malware", "sandbox_reports", _MALWARE),
    ):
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
    resamples = RESAMPLES if comparable else _RESAMPLES_WITHOUT_VERDICT
    runs = _measure(entries, list(dict.fromkeys(pair[2] for pair in pairs)), resamples)
    for one, other, level in pairs:
        # Stand-in data are not asked to repeat the exceptions in the paper's table.
        follow_table = comparable or not (results.smoke or any(e.record for e in entries))
        claim = _stated(results, topic, dataset, one, other, level, follow_table)
        claim = replace(claim, entries=[e for e in entries if e.method in (one, other)])
        yield _with_evidence(claim, runs, one, other, level)


def _stated(
    results: Results, topic: str, dataset: str, one: str, other: str, level: Level, follow: bool
) -> Claim:
    names = [paper.method_label(results, method) for method in (one, other)]
    where = "at the top" if level == "top" else "at an FPR of 1%"
    claim = Claim(topic, dataset, f"{names[0]} beats {names[1]} {where}")
    reported = paper.TPR.get((dataset, level), {})
    if not follow:
        return claim
    if one not in reported or other not in reported:
        return replace(claim, not_made="the paper has no result for this pair")
    lead = reported[one].mean - reported[other].mean
    claim = replace(claim, theirs=lead)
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


def _with_evidence(claim: Claim, runs: _Runs, one: str, other: str, level: Level) -> Claim:
    ones, others = runs.get((one, level), {}), runs.get((other, level), {})
    if other == "pretrained" and others:  # it is not trained, so it is the same for every seed
        others = dict.fromkeys(ones, next(iter(others.values())))
    seeds = sorted(ones.keys() & others.keys())
    if not seeds:
        return replace(claim, remark=_why_unmeasured(claim.entries, bool(ones and others)))
    differences = np.array([ones[seed].tpr - others[seed].tpr for seed in seeds])
    by_rows = np.mean([ones[seed].resampled - others[seed].resampled for seed in seeds], axis=0)
    by_seeds = bootstrap.resample_seeds(differences, len(by_rows), np.random.default_rng(1))
    remarks = [claim.remark]
    if broken := sum(e.seed in seeds and e.status != "ok" for e in claim.entries if e.record):
        remarks.append(f"{counted(broken, 'run')} that diverged or collapsed counted as 0")
    return replace(
        claim,
        ours=float(differences.mean()),
        interval=partial(percentile_interval, (by_rows + by_seeds).clip(-1, 1)),
        seeds=len(seeds),
        too_little="with one seed the interval covers only the test rows" * (len(seeds) == 1),
        remark="; ".join(filter(None, remarks)),
    )


def _why_unmeasured(entries: Sequence[Entry], both_measured: bool) -> str:
    made = [entry for entry in entries if entry.record]
    if len({entry.method for entry in made}) < 2:
        return ""
    if all(entry.status != "ok" for entry in made):
        return "every run diverged or collapsed"
    return "no seed has both runs" if both_measured else "the test set is too small to measure it"


def _measure(entries: Sequence[Entry], levels: list[Level], resamples: int) -> _Runs:
    healthy = [entry for entry in entries if entry.record and entry.status == "ok"]
    if not healthy:
        return {}
    labels = healthy[0].arrays["labels"]
    for entry in healthy:
        if not np.array_equal(entry.arrays["labels"], labels):
            raise ValueError(
                f"{entry.record} and {healthy[0].record} were scored on different test rows, so "
                "they cannot be compared; train both on the same data, without published=true"
            )
    negatives = scores.class_sizes(healthy[0])[1]
    allowed = {at: k for at in levels if (k := scores.false_positives(negatives, at))}
    if not allowed:
        return {}
    resampled = bootstrap.resample_rows(
        labels == labels.max(),
        [entry.arrays["scores"] for entry in healthy],
        list(allowed.values()),
        resamples,
        np.random.default_rng(0),
    )
    runs: _Runs = {}
    for entry in entries:
        if entry.record:  # a run that broke stays at 0: leaving it out would flatter its method
            for level in allowed:
                nothing = _Measured(0.0, np.zeros(resamples, np.float32))
                runs.setdefault((entry.method, level), {})[entry.seed] = nothing
    for entry, by_level in zip(healthy, resampled, strict=True):
        tprs = scores.curve(entry)
        for (level, count), values in zip(allowed.items(), by_level, strict=True):
            runs[entry.method, level][entry.seed] = _Measured(float(tprs[count]), values)
    return runs
