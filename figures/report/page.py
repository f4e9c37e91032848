"""One self-contained page: the answer, every table and figure, what is missing, and provenance."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dtp.records.files import write_text
from figures.render import notes, wording
from figures.render.csv_file import beside
from figures.render.section import Bold
from figures.report import answers, replication
from figures.report.exhibits import command, exhibits
from figures.results import Results


def make(results: Results, stem: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    found = answers.answers(results)
    page = environment.get_template("report.html.jinja").render(
        preset=results.preset,
        banner=notes.banner(results),
        source=notes.source(results.entries),
        config=results.config,
        notes=[
            *answers.about_presets(results, found),
            *answers.seeds_in(results),
            *results.notes,
            *notes.other_code(results, results.entries),
        ],
        in_short=answers.in_short(found),
        answers=found,
        meanings=answers.SUMMARIES,
        replication=replication.section(results),
        exhibits=exhibits(results),
        problems=notes.problems(results, results.entries),
        provenance=_provenance(results),
        command=command(results, "report.html"),
    )
    write_text(beside(stem, "html"), page + "\n")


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
