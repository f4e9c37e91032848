"""The published records, as an output is given them."""

from functools import cache
from pathlib import Path

from outputs.invented import DATASETS, METHODS

from dtp.files import read_json
from figures.results import Entry, Results

ROOT = Path(__file__).parents[2]


@cache
def published(preset):
    folder = ROOT / "published" / preset
    entries = [
        Entry(
            *(entry[key] for key in ("kind", "dataset", "method", "seed", "status")),
            record=folder / entry["record"],
            published=True,
            differences=tuple(entry.get("differences", ())),
        )
        for entry in read_json(folder / "manifest.json")["entries"]
    ]
    return Results(preset, entries, METHODS, DATASETS, ROOT / "published")
