"""One self-contained page: the answer, every table and figure, what is missing, and provenance."""

import base64
import io
import re
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from PIL import Image

from dtp.records.files import write_text
from figures import OUTPUTS, Output
from figures.claims import judged_claims
from figures.render import notes, wording
from figures.report import answers, replication
from figures.results import FigureOptions, Results

_FOLD = "(?s)<p>&lt;details&gt;&lt;summary&gt;(.*?)&lt;/summary&gt;</p>(.*?)<p>&lt;/details&gt;</p>"


def make(results: Results, stem: Path) -> None:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters["as_html"] = _as_html
    claims = judged_claims(results)
    said = [*notes.caveats_by_dataset(results, results.entries), *answers.lacking(results)]
    said += notes.one_task(results, "the answer below")
    said += [*results.notes, *notes.provenance(results, results.entries)]
    new = {e.method for e in results.entries} - {e.method for e in results.entries if e.published}
    page = environment.get_template("report.html.jinja").render(
        results=results,
        notes=notes,
        said=[answers.PRESETS.get(results.preset, ""), *said],
        first="leaderboard" if new and results.has_published else "",  # where a new method stands
        headline=answers.headline(results, claims),
        answers=answers.answers(results, claims),
        meanings=answers.SUMMARIES,
        replication=replication.section(results),
        exhibits=dict(_exhibits(results)),
        provenance=_provenance(results),
        command=_command(results, "report.html"),
    )
    write_text(Path(f"{stem}.html"), page + "\n")


def _as_html(markdown: str) -> Markup:
    """No HTML passes but a fold. A cell that holds only a verdict gets that verdict's colour."""
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    html = re.sub(_FOLD, r"<details><summary>\1</summary>\2</details>", html)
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


def _exhibits(results: Results) -> Iterator[tuple[str, dict[str, Any]]]:
    """What the template shows of each output that `results.outputs` names."""
    results = replace(results, figure=FigureOptions(formats=("png",)), notes=())
    for name, output in OUTPUTS.items():
        for dataset in results.datasets if output.per_dataset else [""]:
            file, title = name, output.title or name
            if dataset:
                file, title = f"{name}_{dataset}", f"{title}: {results.dataset_label(dataset)}"
            if output.folder and file in results.outputs:
                shown = _exhibit(results.part_for(output, dataset), output, file)
                yield file, shown | {"title": title, "folded": output.folded}


def _command(results: Results, *path: str) -> str:
    target = (results.remade_in or results.root).joinpath(results.preset, *path).as_posix()
    config = ["--config", *results.config] if results.config else []
    return shlex.join(["./run", "snakemake", "--cores", "all", target, *config])


def _exhibit(results: Results, output: Output, file: str) -> dict[str, Any]:
    module, suffix = import_module(output.module), "md" if output.folder == "tables" else "pdf"
    shown = {"caption": output.caption or module.__doc__ or ""}
    shown["command"] = _command(results, output.folder, f"{file}.{suffix}")
    with tempfile.TemporaryDirectory() as scratch:
        module.make(results, Path(scratch, file))
        if suffix == "md":
            return shown | {"markdown": Path(scratch, f"{file}.md").read_text("utf-8")}
        with Image.open(Path(scratch, f"{file}.png")) as image:
            image.save(packed := io.BytesIO(), "webp", lossless=True)  # smaller than the PNG
    return shown | {"webp": base64.b64encode(packed.getvalue()).decode()}
