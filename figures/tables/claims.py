"""Each statement of the paper that can be checked, with its verdict."""

from collections import defaultdict
from pathlib import Path

from figures.claims import judged_claims
from figures.claims.verdicts import FAILS, HOLDS, UNJUDGED, Claim
from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import ABSENT, Bold, listed, quantity, span
from figures.results import Results, Row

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
_ONE_RATE = (
    "The methods share one learning rate here, as in the paper, and that rate can decide "
    "their ranking. Read the verdicts on accuracy beside those of the preset tuned, which "
    "searches for each method's own."
)
_FOLDS = {"no verdict": "Claims without a verdict", "not run": "Claims that were not run"}


def make(results: Results, stem: Path) -> None:
    narrowed, results = notes.one_task(results), results.on_one_task
    claims = judged_claims(results)
    rows = [_row(results, claim) for claim in claims]
    groups = defaultdict(list)
    for claim, row in zip(claims, rows, strict=True):
        heading = f"{claim.topic}: {results.dataset_label(claim.dataset)}"
        groups[heading, _FOLDS.get(claim.verdict, "")].append((claim, row))
    sections = [_section(results, *key, group) for key, group in groups.items()]
    sections.sort(key=lambda section: ["", *_FOLDS.values()].index(section.folded))
    judged = any(claim.topic == "Accuracy" and claim.verdict not in UNJUDGED for claim in claims)
    warning = _ONE_RATE if judged and not results.of("search") else ""
    used = list({id(entry): entry for claim in claims for entry in claim.entries}.values())
    remarks = [*narrowed, *_METHOD, warning, *notes.problems(results, used)]
    write_csv(results, stem, rows)
    write_table(results, stem, "The paper's claims", sections, *remarks)


def _row(results: Results, claim: Claim) -> Row:
    estimate, corrected, unknown = claim.estimate, claim.corrected, (None, None)
    low, high = claim.interval or unknown
    wide_low, wide_high = estimate.interval(corrected.level) if estimate and corrected else unknown
    other_low, other_high = claim.on_other_test_sets() if claim.on_other_test_sets else unknown
    return {
        "topic": claim.topic,
        "dataset": claim.dataset,
        "claim": claim.statement,
        "unit": claim.unit,
        "paper": claim.theirs,
        "ours": claim.ours,
        "low": low,
        "high": high,
        "corrected_low": wide_low,
        "corrected_high": wide_high,
        "verdict": claim.verdict,
        "seeds": None if claim.ours is None else claim.seeds,
        "differences": "; ".join(claim.departures),
        "remarks": _remarks(results, claim),
        "source": notes.source(claim.entries),
        "comparisons": claim.family if corrected else 0,
        "size": claim.size,
        "p_value": claim.p_value,
        "corrected_p_value": corrected and corrected.p_value,
        "other_test_sets_low": other_low,
        "other_test_sets_high": other_high,
    }


def _remarks(results: Results, claim: Claim) -> str:
    if claim.ours is None:
        absent = listed(entry.outcome for entry in claim.entries if entry.status != "ok")
        unplanned = (
            "not published, or not selected" if results.has_published else "not in this selection"
        )
        return claim.remark or absent or unplanned
    said = [claim.remark, claim.why_no_verdict or claim.too_little]
    if claim.verdict == "inconclusive" and claim.estimate and claim.on_other_test_sets:
        largest = max(map(abs, claim.estimate.interval()))
        close = max(map(abs, claim.estimate.interval(EQUAL_LEVEL))) < EQUAL_MARGIN
        equal = "equal in practice: " if close and claim.about[-1] == 0.01 else ""
        if largest < 1:
            said.append(f"{equal}rules out a difference above {100 * largest:.1f}")
    return listed(said, "; ")


def _section(results: Results, heading: str, fold: str, group: list[tuple[Claim, Row]]) -> Section:
    """What all its measured rows have in common is said once, and empty columns are left out."""
    measured = [claim.departures for claim, _ in group if claim.ours is not None]
    shared = [d for departures in measured for d in departures if all(d in m for m in measured)]
    runs = [e for claim, _ in group if claim.departures for e in claim.entries if e.kind == "run"]
    shared += notes.attributed_differences(results, runs)  # each of these names its method
    cells = [_cells(claim, row, shared) for claim, row in group]
    header = [name for name in cells[0] if any(c[name] not in ("", ABSENT) for c in cells)]
    shown = [[row[name] for name in header] for row in cells]
    return Section(heading, header, shown, [notes.differing(shared)], fold)


def _cells(claim: Claim, row: Row, said_once: list[str]) -> dict[str, str]:
    elsewhere = row["other_test_sets_low"], row["other_test_sets_high"]
    own = [departure for departure in claim.departures if departure not in said_once]
    mixed = "local beside published" if row["source"] == "local and published" else ""
    return {
        "Claim": claim.statement,
        "Paper": quantity(claim.theirs, claim.unit),
        "Ours": quantity(claim.ours, claim.unit),
        "95% interval": span(claim.interval, claim.unit),
        "Verdict": Bold(claim.verdict) if claim.verdict in HOLDS + FAILS else claim.verdict,
        "Size": claim.size or ABSENT,
        "Other test sets": span(None if None in elsewhere else elsewhere, claim.unit),
        "Remarks": listed([row["remarks"], *own, mixed], "; "),
    }
