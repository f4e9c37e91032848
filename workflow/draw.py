"""Draw tables, figures or the report, from records alone."""

import json
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from data import DATASETS
from dtp.records.files import DamagedError, write_text
from dtp.records.records import read_facts
from figures.results import DatasetInfo, Entry, FigureOptions, MethodInfo, Results
from workflow.methods import METHODS
from workflow.planning.differences import differences
from workflow.planning.plan import Plan
from workflow.planning.published import PUBLISHED, published_presets, published_records
from workflow.receipts import Key, Receipt, read_receipt
from workflow.settings import SETTINGS


def draw(plan: Plan, name: str) -> None:
    drawn_from, sources = plan.drawn_from(name), plan.sources(name)
    plan.stamp(name).unlink(missing_ok=True)
    import_module(sources.output.module).make(results_for(plan, name), plan.stem(name))
    write_text(plan.stamp(name), drawn_from)


def results_for(plan: Plan, name: str) -> Results:
    sources, experiment = plan.sources(name), plan.jobs.experiment
    entries = [_entry(key, published_records(plan.preset)[key]) for key in sources.published]
    entries += [_entry(job.key, read_receipt(job), cell) for job, cell in sources.local]
    published = {
        preset: [_entry(*item) for item in published_records(preset).items()]
        for preset in (published_presets() if name == "report" else ())
    }
    ours = [] if plan.selection.uses_published else published.get(plan.preset, [])
    methods = {}
    for style, (key, method) in enumerate(METHODS.items()):
        if first := next((entry for entry in entries if entry.method == key), None):
            tau = first.facts.get("settings", method.settings).get("tau")
            methods[key] = MethodInfo(method.label, style, "top" if method.at_top else tau)
    labels = {key: method.label for key, method in METHODS.items()}
    listed = {key: experiment.datasets[key] for key in sources.datasets}
    # A reader who copies a command from the published report must not overwrite that report.
    publishing = plan.folder.parent.resolve() == PUBLISHED
    words = [w for w in plan.config_words() if not (publishing and w.startswith("results="))]
    return Results(
        preset=plan.preset,
        entries=entries,
        methods=methods,
        datasets={key: DatasetInfo(each.label, each.in_paper) for key, each in listed.items()},
        labels=labels | {key: dataset.label for key, dataset in DATASETS.items()},
        root=plan.folder.parent,
        remade_in=Path(SETTINGS["results"].default) if publishing else None,
        smoke=experiment.general["smoke"],
        partial=any(entry.status == "pending" for entry in entries),
        config=tuple(words),
        reference=[entry for entry in ours if entry.kind == "run"],
        outputs=[other for other in plan.outputs if name == "report" != other],
        published=published,
        fprs=tuple(experiment.general["fpr"]),
        notes=tuple(plan.selection.notes()),
        figure=FigureOptions(
            width=experiment.general["figure_width"],
            footnote=experiment.general["figure_footnote"],
            formats=("pdf", "png", *["svg"] * experiment.general["figure_svg"]),
            own_fonts=experiment.general["figure_fonts"],
        ),
    )


def _entry(key: Key, receipt: Receipt, cell: dict[str, Any] | None = None) -> Entry:
    """A job of this machine has a cell, which is empty outside a sweep."""
    facts = receipt.metadata or (read_facts(receipt.record) if receipt.record else {})
    departures = facts and differences(key.kind, facts["settings"], facts["hardware"]["device"])
    return Entry(
        **key._replace(kind="sweep" if cell else key.kind)._asdict(),
        status=receipt.status,
        reason=receipt.reason,
        record=receipt.record,
        published=cell is None,
        differences=tuple(departures),
        other_code=receipt.other_code,
        cell=cell or {},
    )


if __name__ == "__main__":
    plan, status = Plan(*json.loads(sys.argv[1])), 0
    for name in sys.argv[2:]:
        try:
            draw(plan, name)
        except Exception as error:  # the other outputs are still drawn
            is_expected, status = isinstance(error, DamagedError | OSError), 1
            print(f"Error in {name}:", error if is_expected else traceback.format_exc())
    sys.exit(status)
