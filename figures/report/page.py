"""One self-contained page: the answer, every table and figure, what is missing, and provenance."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from dtp.records.files import write_text
from figures.claims import judged_claims
from figures.render import notes, wording
from figures.report import answers, replication
from figures.report.exhibits import command, exhibits
from figures.report.headline import headline
from figures.results import Results


def make(results: Results, stem: Path) -> None:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters["as_html"] = _as_html
    claims = judged_claims(results)
    found = answers.answers(results, claims)
    said = [*notes.caveats_by_dataset(results, results.entries), *answers.lacking(results)]
    said += [*results.notes, *notes.provenance(results, results.entries)]
    page = environment.get_template("report.html.jinja").render(
        results=results,
        notes=notes,
        said=[*answers.about_presets(results, found), *said],
        headline=headline(results, claims),
        answers=found,
        meanings=answers.SUMMARIES,
        replication=replication.section(results),
        exhibits=dict(exhibits(results)),
        provenance=_provenance(results),
        command=command(results, "report.html"),
    )
    write_text(Path(f"{stem}.html"), page + "\n")


def _as_html(markdown: str) -> Markup:
    """A cell that holds only a verdict gets that verdict's colour."""
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    verdict = rf"<td>(?:<strong>)?({'|'.join(answers.SUMMARIES)}|within|outside)(?:</strong>)?</td>"
    return Markup(re.sub(verdict, r'<td><span class="chip \1">\1</span></td>', html))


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
