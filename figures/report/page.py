"""One self-contained page: the verdicts, every table and figure, what is missing, provenance."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dtp.files import write_text
from figures import paper
from figures.claims import claims_table
from figures.claims.findings import findings
from figures.claims.verdicts import MEANINGS, UNJUDGED
from figures.render.csv_file import beside, read_csv
from figures.report import replication
from figures.report.exhibits import command, exhibits
from figures.results import Results
from figures.text import notes, wording

ClaimRow = dict[str, str]  # as read from claims_table.csv


def make(results: Results, stem: Path) -> None:
    rows = read_csv(results.outputs["claims"]) if "claims" in results.outputs else []
    judged = [row for row in rows if row["verdict"] not in UNJUDGED]
    tally = Counter(row["verdict"] for row in rows)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html.jinja").render(
        preset=results.preset,
        banner=notes.banner(results),
        source=notes.source(results.entries),
        tally=[(tally[name], name, meaning) for name, meaning in MEANINGS.items() if tally[name]],
        one_rate=claims_table._one_rate(results, findings(results)),
        against=[
            f"{row['claim']} ({paper.dataset_label(results, row['dataset'])})"
            for row in judged
            if row["verdict"] in ("contradicted", "disagrees")
        ],
        topics=_topics(results, judged),
        method=claims_table.METHOD if judged else [],
        replication_header=replication.HEADER,
        replication=replication.rows(results),
        replication_level=f"{replication.LEVEL:.0%}",
        exhibits=exhibits(results),
        problems=notes.problems(results, results.entries),
        not_run=wording.listed(
            (_subject(results, row) for row in rows if row["verdict"] == "not run"), "; "
        ),
        provenance=_provenance(results),
        command=command(results, "report.html"),
    )
    write_text(beside(stem, "html"), page + "\n")


def _topics(results: Results, rows: list[ClaimRow]) -> list[dict[str, Any]]:
    """For each topic, a grid of its claims by dataset."""
    topics = []
    for topic in dict.fromkeys(row["topic"] for row in rows):
        own = [row for row in rows if row["topic"] == topic]
        datasets = {row["dataset"]: paper.dataset_label(results, row["dataset"]) for row in own}
        uneven = len({row["seeds"] for row in own}) > 1
        grid: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in own:
            grid[row["claim"]][row["dataset"]] = _cell(row, uneven)
        topics.append({"name": topic, "datasets": datasets, "grid": grid, **_differences(own)})
    return topics


def _differences(rows: list[ClaimRow]) -> dict[str, str]:
    """The departures from the paper's protocol that all these rows have, and those of some."""
    by_row = [row["differences"].split("; ") for row in rows]
    found = [part for parts in by_row for part in parts if part]
    shared = [part for part in found if all(part in parts for parts in by_row)]
    return {
        "everywhere": wording.listed(shared, "; "),
        "somewhere": wording.listed((part for part in found if part not in shared), "; "),
    }


def _cell(row: ClaimRow, with_seeds: bool) -> dict[str, str]:
    shown = {
        key: wording.quantity(float(row[key]), row["unit"]) if row[key] else ""
        for key in ("ours", "corrected_low", "corrected_high", "paper")
    }
    seeds = wording.counted(int(row["seeds"]), "seed") if with_seeds else ""
    return {"verdict": row["verdict"], "seeds": seeds, **shown}


def _subject(results: Results, row: ClaimRow) -> str:
    return f"{row['topic'].lower()} on {paper.dataset_label(results, row['dataset'])}"


def _provenance(results: Results) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {key: set() for key in ("Commits", "Hardware", "Packages", "Data")}
    for entry in results.entries:
        if facts := entry.facts:
            mark = " (published)" if entry.published else ""
            found["Commits"].add((facts.get("commit") or "outside a checkout") + mark)
            found["Hardware"].add(wording.hardware(facts) + mark)
            found["Packages"] |= {f"{name} {v}{mark}" for name, v in facts["packages"].items()}
            found["Data"].add(f"{results.dataset_label(entry.dataset)}: {facts['data_hash']}")
    return {key: sorted(values) for key, values in found.items() if values}
