"""Each checkable statement of the paper, with our evidence and a verdict. See docs/claims.md."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from figures import paper
from figures.claims import verdicts
from figures.claims.findings import findings
from figures.claims.verdicts import Finding
from figures.render import notes
from figures.render.section import Bold, Section
from figures.render.table import Table
from figures.render.wording import ABSENT, listed, quantity, span
from figures.results import Results

#: At an FPR of 1%, two methods are equal in practice if this interval lies within this margin.
EQUAL_LEVEL, EQUAL_MARGIN = 0.9, 0.02
_METHOD = (
    "A difference in tpr is in percentage points, paired by seed. Its verdict is about the paper's "
    "own test set: a t-test over the seeds, with Holm's correction at 5% among the dataset's 14 "
    "claims of accuracy, whichever of them were run. The 8 claims below 1% on CIFAR-100, and the 2 "
    "against the authors' TFCO, are corrected among themselves. The 95% interval is not corrected. "
    '"Size" says whether our difference is consistent with the paper\'s, smaller or larger, by '
    'Welch\'s test, from five seeds on. "Other test sets" is a 95% interval that also resamples '
    "the test rows; at the top it is approximate.",
    'Only the paper\'s data and protocol, with at least five seeds, give "reproduced" or '
    '"contradicted". Other settings give "agrees" or "disagrees", and other data no verdict.',
)
_WORDS = ("Claim", "Verdict", "Size", "Remarks")
_FOLDS = {"no verdict": "Claims without a verdict", "not run": "Claims that were not run"}


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    found = findings(results)
    rows = [_row(results, finding) for finding in found]

    grouped = defaultdict(list)
    for finding, row in zip(found, rows, strict=True):
        label = paper.dataset_label(results, finding.claim.dataset)
        grouped[_FOLDS.get(finding.verdict, ""), f"{finding.claim.topic}: {label}"].append(
            (finding, row)
        )
    sections = [
        _section(results, heading, fold, group)
        for fold in ("", *_FOLDS.values())
        for (its_fold, heading), group in grouped.items()
        if its_fold == fold
    ]
    used = list({id(entry): entry for f in found for entry in f.claim.entries}.values())
    remarks = [*_METHOD, *_one_rate(results, found), *notes.problems(results, used)]
    return Table("The paper's claims", sections, remarks, rows)


def _one_rate(results: Results, found: Sequence[Finding]) -> list[str]:
    """The warning that verdicts on accuracy need, where no method's rate was searched for."""
    judged = any(f.claim.topic == "Accuracy" and f.verdict not in verdicts.UNJUDGED for f in found)
    if not judged or results.of("search"):
        return []
    return [
        "The methods share one learning rate here, as in the paper, and that rate can decide "
        "their ranking. Read the verdicts on accuracy beside those of the preset tuned, which "
        "searches for each method's own."
    ]


def _row(results: Results, finding: Finding) -> dict[str, Any]:
    claim = finding.claim
    low, high = finding.interval or (None, None)
    wide_low, wide_high = finding.corrected_interval or (None, None)
    other_low, other_high = claim.on_other_test_sets() if claim.on_other_test_sets else (None, None)
    return {
        "topic": claim.topic,
        "dataset": claim.dataset,
        "claim": claim.statement,
        "unit": claim.unit,
        "paper": finding.theirs,
        "ours": claim.ours,
        "low": low,
        "high": high,
        "corrected_low": wide_low,
        "corrected_high": wide_high,
        "verdict": finding.verdict,
        "seeds": None if claim.ours is None else claim.seeds,
        "differences": "; ".join(finding.departures),
        "remarks": "; ".join(filter(None, _remarks(results, finding))),
        "source": notes.source(claim.entries),
        "comparisons": claim.family if finding.corrected else 0,
        "size": finding.size,
        "p_value": verdicts.p_value(claim) if finding.corrected else None,
        "corrected_p_value": finding.corrected and finding.corrected.p_value,
        "other_test_sets_low": other_low,
        "other_test_sets_high": other_high,
    }


def _remarks(results: Results, finding: Finding) -> list[str]:
    claim = finding.claim
    if claim.ours is not None:
        return [claim.remark, finding.why_no_verdict or claim.too_little, _ruled_out(finding)]
    absent = listed(entry.status for entry in claim.entries if entry.status != "ok")
    published = any(entry.published for entry in results.entries)
    unplanned = "not published, or not selected" if published else "not in this selection"
    return [claim.remark or absent or unplanned]


def _ruled_out(finding: Finding) -> str:
    """What an inconclusive comparison of two methods' tpr still tells."""
    claim = finding.claim
    if finding.verdict != "inconclusive" or not (claim.estimate and claim.on_other_test_sets):
        return ""
    largest = max(map(abs, claim.estimate.interval(verdicts.LEVEL)))
    said = f"rules out a difference above {100 * largest:.1f}" * (largest < 1)
    equal = max(map(abs, claim.estimate.interval(EQUAL_LEVEL))) < EQUAL_MARGIN
    return f"equal in practice: {said}" if equal and claim.about[-1] == 0.01 else said


def _section(
    results: Results, heading: str, fold: str, group: list[tuple[Finding, dict[str, Any]]]
) -> Section:
    """What all its measured rows have in common is said once, and empty columns are left out."""
    measured = [finding.departures for finding, _ in group if finding.claim.ours is not None]
    shared = [d for departures in measured for d in departures if all(d in m for m in measured)]
    runs = [e for f, _ in group if f.departures for e in f.claim.entries if e.kind == "run"]
    shared += notes.attributed_differences(results, runs)  # each of these names its method
    cells = [_cells(finding, row, shared) for finding, row in group]
    header = [name for name in cells[0] if any(c[name] not in ("", ABSENT) for c in cells)]
    said = notes.differing(shared)
    shown = [[row[name] for name in header] for row in cells]
    return Section(heading, header, shown, said, _WORDS, fold)


def _cells(finding: Finding, row: dict[str, Any], said_once: list[str]) -> dict[str, str]:
    unit, elsewhere = finding.claim.unit, (row["other_test_sets_low"], row["other_test_sets_high"])
    own = [departure for departure in finding.departures if departure not in said_once]
    mixed = "local beside published" * (len({e.published for e in finding.claim.entries}) > 1)
    decided = finding.verdict in verdicts.HOLDS + verdicts.FAILS
    return {
        "Claim": finding.claim.statement,
        "Paper": quantity(finding.theirs, unit),
        "Ours": quantity(finding.claim.ours, unit),
        "95% interval": span(finding.interval, unit),
        "Verdict": Bold(finding.verdict) if decided else finding.verdict,
        "Size": finding.size or ABSENT,
        "Other test sets": span(None if None in elsewhere else elsewhere, unit),
        "Remarks": "; ".join(filter(None, [row["remarks"], *own, mixed])),
    }
