"""The finished tables and figures as parts of the report, each with the command that remakes it."""

import base64
import io
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup
from PIL import Image

from figures import OUTPUTS
from figures.render.csv_file import beside
from figures.report.captions import CAPTIONS, FOLDED
from figures.results import Results


@dataclass(frozen=True)
class Exhibit:
    title: str
    caption: str
    command: str
    folded: bool
    table: Markup | None  # or else
    image: str | None  # a data: address


def exhibits(results: Results) -> list[Exhibit]:
    found = []
    for name in dict.fromkeys([*CAPTIONS, *OUTPUTS]):  # a new output needs no caption to be shown
        output, (title, caption) = OUTPUTS[name], CAPTIONS.get(name, (name, ""))
        titles = {name: title}
        if output.per_dataset:
            titles = {f"{name}_{key}": f"{title}: {d.label}" for key, d in results.datasets.items()}
        for file, heading in titles.items():
            if output.folder and (stem := results.outputs.get(file)):
                is_table = output.folder == "tables"
                remake = command(results, output.folder, f"{file}.{'md' if is_table else 'pdf'}")
                content = (_table(stem), None) if is_table else (None, _image(stem))
                found.append(Exhibit(heading, caption, remake, name in FOLDED, *content))
    return found


def command(results: Results, *path: str) -> str:
    target = results.root.joinpath(results.preset, *path).as_posix()
    config = ["--config", *results.config] if results.config else []
    return shlex.join(["./run", "snakemake", "--cores", "all", target, *config])


def _table(stem: Path) -> Markup:
    lines = beside(stem, "md").read_text(encoding="utf-8").split("\n")
    # The page has its own title and banner.
    body = "\n".join(line for line in lines if not line.startswith(("## ", "> ")))
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(body)
    html = html.replace("<table>", '<div class="wide"><table>').replace(
        "</table>", "</table></div>"
    )
    return Markup(html.replace("<h3>", "<h4>").replace("</h3>", "</h4>"))


def _image(stem: Path) -> str:
    packed = io.BytesIO()
    with Image.open(beside(stem, "png")) as image:  # a palette makes it a third of the size
        image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(packed, "png")
    return "data:image/png;base64," + base64.b64encode(packed.getvalue()).decode()
