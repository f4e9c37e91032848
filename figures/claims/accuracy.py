"""The paper's claims about which method catches more positives."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from dtp.records.runs import PAPER_LEVELS, Level, tpr_column
from figures import paper
from figures.claims.verdicts import BELOW_ZERO, Claim
from figures.render import notes
from figures.render.wording import counted, level_phrase, listed
from figures.results import Results, Row, class_sizes
from figures.stats.bootstrap import OtherTestSets
from figures.stats.intervals import Estimate, difference, mean_of

Pair = tuple[str, str, Level]  # the first method beats the second at this level
RIVALS = ("baseline", "patmat_np", "tfco", "ap_perf")
_BEATS = [("deeptoppush", rival) for rival in RIVALS] + [(one, "baseline") for one in RIVALS[1:]]
_TABLE_3 = [(one, other, level) for level in PAPER_LEVELS for one, other in _BEATS]
# The paper's text: on CIFAR-100, DeepTopPush is "significantly the best" at every FPR below 1%.
_FIGURE_4A = [("deeptoppush", rival, level) for level in paper.FIGURE_4A_RATES for rival in RIVALS]
_AUTHORS_TFCO = [("deeptoppush", "tfco_authors", level) for level in PAPER_LEVELS]
_MALWARE = [("deeptoppush", other, "top") for other in ("baseline", "patmat_np", "patmat_np_1e-3")]
_IMAGENET = [("deeptoppush", "pretrained", "top")]


def claims(results: Results) -> Iterator[Claim]:
    results = results.on_one_task
    for dataset in paper.DATASETS:
        yield from _family(results, "Accuracy", dataset, _TABLE_3)
    yield from _family(results, "Best below 1%", paper.FIGURE_4A_DATASET, _FIGURE_4A)
    yield from _family(results, "The authors' TFCO", "fashion_mnist", _AUTHORS_TFCO)
    yield from _family(results, "A pretrained network", "imagenet", _IMAGENET)
    statement = "DeepTopPush detects 46% of malware at an FPR of 0.001%, and is the best there"
    remark = "the paper's data are proprietary"
    yield Claim("Malware", "malware", statement, (), "share", paper.MALWARE_DETECTED, remark=remark)
    planned: Row = results.runs.groupby("dataset", sort=False).method.unique().to_dict()
    for dataset, methods in planned.items():
        if dataset not in (*paper.DATASETS, "imagenet"):  # other data, which get no verdict
            is_malware = dataset in ("ember", "sandbox_reports")
            topic, pairs = ("Malware", _MALWARE) if is_malware else ("Accuracy", _TABLE_3)
            pairs = [pair for pair in pairs if pair[0] in methods and pair[1] in methods]
            yield from _family(results, topic, dataset, pairs)
    for dataset, methods in planned.items():  # a user's own methods get intervals, and no verdict
        rivals = [rival for rival in ("deeptoppush", "baseline") if rival in methods]
        added = filter(paper.is_added, methods)
        pairs = [(one, other, level) for one in added for level in PAPER_LEVELS for other in rivals]
        yield from _family(results, "Added methods", dataset, pairs)


def _family(results: Results, topic: str, dataset: str, pairs: Sequence[Pair]) -> Iterator[Claim]:
    methods = {method for pair in pairs for method in pair[:2]}
    runs = results.runs[(results.runs.dataset == dataset) & results.runs.method.isin(methods)]
    entries = list(runs.entry)
    # Stand-in data are not asked to repeat the exceptions in the paper's table.
    has_data = results.smoke or runs.finished.any()
    stand_in = has_data and notes.not_comparable(results, dataset, entries)
    scored = [entry for entry in entries if entry.ranks]
    test_sets = OtherTestSets(scored, [*dict.fromkeys([*PAPER_LEVELS, *(p[2] for p in pairs)])])
    for one, other, level in pairs:
        own = [entry for entry in entries if entry.method in (one, other)]
        claim = Claim(topic, dataset, "", own, about=(one, other, level), family=len(pairs))
        relation = "beats" if stand_in else _follow_the_paper(claim)
        names = map(results.method_label, (one, other))
        claim.statement = f"{f' {relation} '.join(names)} {level_phrase(level)}"
        if len({entry.method for entry in own if entry.record}) == 2:
            _add_evidence(claim, runs[runs.finished], test_sets)
        else:
            claim.remark = ""  # so that the table says which run is absent
        yield claim


def _follow_the_paper(claim: Claim) -> str:
    """Give the claim the paper's lead, and return how the first method stands to the second."""
    one, other, level = claim.about
    first, second = (paper.reported(claim.dataset, level, method) for method in (one, other))
    if not (first and second):
        claim.not_made = "the paper has no result for this pair"
        return "beats"
    claim.theirs = first.mean - second.mean
    if first.std and second.std:
        errors = [(mean, std / math.sqrt(paper.SEEDS)) for mean, std in (first, second) if std]
        claim.their_estimate = difference(*(Estimate(*each, paper.SEEDS - 1) for each in errors))
    if claim.theirs > 0:
        return "beats"
    if other == "baseline":
        claim.remark = "the paper's text says so, but its own table does not"
        return "beats"
    claim.holds_within = (-0.01, 0.01) if claim.theirs > -0.001 else BELOW_ZERO
    return "trails" if claim.holds_within == BELOW_ZERO else "is within a point of"


def _add_evidence(claim: Claim, runs: pd.DataFrame, test_sets: OtherTestSets) -> None:
    one, other, level = claim.about
    runs = runs.assign(tpr=runs[tpr_column(level)])[["dataset", "method", "seed", "tpr", "entry"]]
    same = "dataset" if other == "pretrained" else "seed"  # it is not trained, so it has no seeds
    pairs = runs[runs.method == one].merge(runs[runs.method == other], on=same)
    leads = (pairs.tpr_x - pairs.tpr_y).dropna().to_numpy()
    if not len(leads):
        why = "the test set is too small to measure it" if test_sets.runs else "every run diverged"
        claim.remark = "no seed has both runs" if pairs.empty else why
        return
    paired = [*zip(pairs.entry_x, pairs.entry_y, strict=True)]
    claim.ours, claim.seeds = float(leads.mean()), len(leads)
    if all(run.arrays for run in test_sets.runs):
        claim.on_other_test_sets = partial(test_sets.interval, paired, leads, level)
    if len(leads) > 1:
        claim.estimate = mean_of(leads.tolist(), 1 / class_sizes(test_sets.runs)[0], (-1, 1))
    else:
        claim.too_little = "one seed cannot show how much seeds vary"
    if failed := sum(run.outcome != "ok" for pair in paired for run in pair):
        claim.remark = listed([claim.remark, f"with {counted(failed, 'failed run')}"], "; ")
