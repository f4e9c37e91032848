"""Each checkable statement of the paper, with our evidence and a verdict. See docs/claims.md."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from figures import paper
from figures.claims import claims_of_accuracy, claims_of_bias, claims_of_time, verdicts
from figures.claims.verdicts import Claim
from figures.render.csv_file import write_csv
from figures.render.section import Bold, Section
from figures.render.table import write_table
from figures.results import Results
from figures.text import notes
from figures.text.wording import ABSENT, counted, listed, quantity

_HEADER = ("Claim", "Paper", "Ours", "95% interval", "Corrected", "Verdict", "Remarks")


def make(results: Results, stem: Path) -> None:
    sources = claims_of_accuracy, claims_of_time, claims_of_bias
    claims = [claim for source in sources for claim in source.claims(results)]
    comparisons = sum(verdicts.is_comparison(results, claim) for claim in claims)
    rows = [_row(results, claim, comparisons) for claim in claims]
    write_csv(results, stem, rows)

    grouped = defaultdict(list)
    for row in rows:
        grouped[f"{row['topic']}: {paper.dataset_label(results, row['dataset'])}"].append(row)
    sections = [
        Section(heading, _HEADER, [*map(_shown, group)], words=("Claim", "Verdict", "Remarks"))
        for heading, group in sorted(grouped.items(), key=lambda item: _distance(item[1]))
    ]
    used = list({id(entry): entry for claim in claims for entry in claim.entries}.values())
    remarks = [*method(comparisons), *one_rate(results, rows), *notes.problems(results, used)]
    write_table(results, stem, "The paper's claims", sections, remarks)


def method(comparisons: int) -> list[str]:
    """How to read the verdicts."""
    correction = (
        f"Verdicts rest on the intervals of {counted(comparisons, 'comparison')}, so each is "
        f"corrected (Bonferroni) to the level {verdicts.corrected_level(comparisons):.2%}. "
        "A claim holds if its corrected interval lies wholly on the claim's side, and fails if "
        "wholly on the other. That judges its direction, not its size."
    )
    return [
        "A difference in tpr is in percentage points. It is paired by seed and test row, and its "
        "interval resamples both. "
        + (correction if comparisons else "No verdict here rests on an interval."),
        'Only the paper\'s data and protocol, with at least five seeds, give "reproduced" or '
        '"contradicted". Other settings give "agrees" or "disagrees", and other data no verdict.',
    ]


def one_rate(results: Results, rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The warning that verdicts on accuracy need, where no method's rate was searched for."""
    judged = any(
        row["topic"] == "Accuracy" and row["verdict"] not in verdicts.UNJUDGED for row in rows
    )
    if not judged or results.of("search"):
        return []
    return [
        "The methods share one learning rate here, as in the paper, and that rate can decide "
        "their ranking. Read the verdicts on accuracy beside those of the preset tuned, which "
        "searches for each method's own."
    ]


def _row(results: Results, claim: Claim, comparisons: int) -> dict[str, Any]:
    level = verdicts.corrected_level(comparisons)
    unjudged = verdicts.why_no_verdict(results, claim)
    low, high = claim.interval(verdicts.LEVEL) if claim.interval else (None, None)
    compared = verdicts.is_comparison(results, claim)
    wide_low, wide_high = claim.interval(level) if claim.interval and compared else (None, None)
    remarks = [claim.remark, unjudged or claim.too_little]
    if claim.ours is None:
        absent = listed(entry.status for entry in claim.entries if entry.status != "ok")
        published = any(entry.published for entry in results.entries)
        unplanned = "not published, or not selected" if published else "not in this selection"
        remarks = [claim.remark or absent or unplanned]
    return {
        "topic": claim.topic,
        "dataset": claim.dataset,
        "claim": claim.statement,
        "unit": claim.unit,
        "paper": None if unjudged else claim.theirs,
        "ours": claim.ours,
        "low": low,
        "high": high,
        "corrected_low": wide_low,
        "corrected_high": wide_high,
        "verdict": verdicts.verdict(results, claim, level),
        "seeds": None if claim.ours is None else claim.seeds,
        "differences": "" if results.smoke else "; ".join(verdicts.departures(results, claim)),
        "remarks": "; ".join(filter(None, remarks)),
        "source": notes.source(claim.entries),
        "comparisons": comparisons,
    }


def _shown(row: Mapping[str, Any]) -> list[str]:
    def between(low: str, high: str) -> str:
        if row[low] is None or row[low] == row[high]:
            return ABSENT
        return f"{quantity(row[low], row['unit'])} to {quantity(row[high], row['unit'])}"

    decided = row["verdict"] in verdicts.VERDICTS[:4]
    mixed = "local beside published" if row["source"] == "local and published" else ""
    return [
        row["claim"],
        quantity(row["paper"], row["unit"]),
        quantity(row["ours"], row["unit"]),
        between("low", "high"),
        between("corrected_low", "corrected_high"),
        Bold(row["verdict"]) if decided else row["verdict"],
        "; ".join(filter(None, [row["remarks"], row["differences"], mixed])),
    ]


def _distance(rows: list[dict[str, Any]]) -> int:
    """Sections with a verdict come first, and those that were not run last."""
    return min({"no verdict": 1, "not run": 2}.get(row["verdict"], 0) for row in rows)
