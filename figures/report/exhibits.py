"""The tables and figures as parts of the report, drawn from the report's own results."""

import base64
import io
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL import Image

from figures import OUTPUTS, Output
from figures.results import FigureOptions, Results


def exhibits(results: Results) -> Iterator[tuple[str, dict[str, Any]]]:
    """What the template shows of each output that `results.outputs` names."""
    for name, output in OUTPUTS.items():
        title = output.title or name
        for dataset in results.datasets if output.per_dataset else [""]:
            file = f"{name}_{dataset}" if dataset else name
            if output.folder and file in results.outputs:
                heading = f"{title}: {results.dataset_label(dataset)}" if dataset else title
                yield file, _exhibit(results.part_for(output, dataset), output, file, heading)


def command(results: Results, *path: str) -> str:
    target = (results.remade_in or results.root).joinpath(results.preset, *path).as_posix()
    config = ["--config", *results.config] if results.config else []
    return shlex.join(["./run", "snakemake", "--cores", "all", target, *config])


def _exhibit(results: Results, output: Output, file: str, title: str) -> dict[str, Any]:
    module, is_table = import_module(output.module), output.folder == "tables"
    remake = command(results, output.folder, f"{file}.{'md' if is_table else 'pdf'}")
    shown = {"title": title, "command": remake, "folded": output.folded, "results": results}
    shown["caption"] = output.caption or module.__doc__ or ""
    if hasattr(module, "as_table"):
        return shown | {"table": module.as_table(results)}
    with tempfile.TemporaryDirectory() as scratch:
        module.make(replace(results, figure=FigureOptions(formats=("png",))), Path(scratch, file))
        if is_table:  # a user's, which is only written, and not given as data
            return shown | {"markdown": Path(scratch, f"{file}.md").read_text("utf-8")}
        with Image.open(Path(scratch, f"{file}.png")) as image:
            image.save(packed := io.BytesIO(), "webp", lossless=True)  # smaller than the PNG
    return shown | {"webp": base64.b64encode(packed.getvalue()).decode()}
