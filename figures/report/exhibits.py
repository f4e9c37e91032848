"""The tables and figures as parts of the report, drawn from the report's own results."""

import base64
import io
import shlex
import tempfile
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup
from PIL import Image

from figures import OUTPUTS, Output
from figures.render.csv_file import beside
from figures.render.table import Table
from figures.results import FigureOptions, Results


@dataclass(frozen=True)
class Exhibit:
    title: str
    output: Output
    command: str  # that remakes it as a file
    results: Results  # the part that it shows
    table: Table | None = None
    image: str = ""  # a data: address
    html: Markup | None = None  # of a user's table that is only written, and not given as data


def exhibits(results: Results) -> dict[str, Exhibit]:
    """Those that `results.outputs` names."""
    found = {}
    for name, output in OUTPUTS.items():
        title = output.title or name
        for dataset in results.datasets if output.per_dataset else [""]:
            file = f"{name}_{dataset}" if dataset else name
            if output.folder and file in results.outputs:
                heading = f"{title}: {results.dataset_label(dataset)}" if dataset else title
                found[file] = _exhibit(results.part_for(output, dataset), output, file, heading)
    return found


def command(results: Results, *path: str) -> str:
    target = (results.remade_in or results.root).joinpath(results.preset, *path).as_posix()
    config = ["--config", *results.config] if results.config else []
    return shlex.join(["./run", "snakemake", "--cores", "all", target, *config])


def _exhibit(results: Results, output: Output, file: str, title: str) -> Exhibit:
    module, is_table = import_module(output.module), output.folder == "tables"
    remake = command(results, output.folder, f"{file}.{'md' if is_table else 'pdf'}")
    exhibit = Exhibit(title, output, remake, results)
    if hasattr(module, "as_table"):
        return replace(exhibit, table=module.as_table(results))
    with tempfile.TemporaryDirectory() as scratch:
        stem = Path(scratch, file)
        module.make(replace(results, figure=FigureOptions(formats=("png",))), stem)
        if not is_table:
            return replace(exhibit, image=_image(beside(stem, "png")))
        render = MarkdownIt("commonmark", {"html": False}).enable("table").render
        return replace(exhibit, html=Markup(render(beside(stem, "md").read_text("utf-8"))))


def _image(path: Path) -> str:
    packed = io.BytesIO()
    with Image.open(path) as image:
        image.save(packed, "webp", lossless=True)  # a quarter smaller than the PNG
    return "data:image/webp;base64," + base64.b64encode(packed.getvalue()).decode()
