"""The published records, as an output is given them."""

from functools import cache
from pathlib import Path

from data import DATASETS
from dtp.records.files import read_json
from figures.results import DatasetInfo, Entry, MethodInfo, Results
from workflow.methods import METHODS
from workflow.planning.plan import Plan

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
    methods = {
        name: MethodInfo(
            method.label, style, "top" if method.at_top else method.settings.get("tau")
        )
        for style, (name, method) in enumerate(METHODS.items())
    }
    names = Plan(preset, {"published": True}, []).selection.datasets
    datasets = {name: DatasetInfo(DATASETS[name].label, DATASETS[name].in_paper) for name in names}
    return Results(preset, entries, methods, datasets, ROOT / "published")
