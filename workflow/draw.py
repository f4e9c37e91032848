"""Make one table, figure or report from its order: see `workflow.planning.plan`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from dtp.files import read_json, write_text
from dtp.records import read_facts
from figures.results import DatasetInfo, Entry, MethodInfo, Results
from workflow.planning.protocol import differences
from workflow.receipts import Receipt, read_receipt


def draw(order_path: Path) -> None:
    order = read_json(order_path)
    finished = order.get("finished") or [True] * len(order["local"])
    local = [_local(job, stands) for job, stands in zip(order["local"], finished, strict=True)]
    folder = Path(order["published_folder"]).resolve()
    results = Results(
        preset=order["preset"],
        entries=[*(_published(entry, folder) for entry in order["published"]), *local],
        methods={name: MethodInfo(**info) for name, info in order["methods"].items()},
        datasets={name: DatasetInfo(**info) for name, info in order["datasets"].items()},
        root=Path(order["root"]),
        smoke=order["smoke"],
        partial=any(entry.status == "pending" for entry in local),
        config=tuple(order["config"]),
        reference=[_published(entry, folder) for entry in order["reference"]],
        outputs={name: Path(stem) for name, stem in order["outputs"].items()},
    )
    stem = Path(order["stem"])
    import_module(order["module"]).make(results, stem)
    # What another command had under way is missing here, so the next one must draw again.
    complete = "finished" in order or not results.partial
    write_text(order_path.with_name(f"{stem.name}.made"), order_path.name if complete else "")


def entry_differences(kind: str, record: Path) -> tuple[str, ...]:
    facts = read_facts(record)
    return tuple(differences(kind, facts["settings"], facts["hardware"]["device"]))


def _local(job: dict[str, Any], stands: bool) -> Entry:
    receipt = read_receipt(Path(job["receipt"]))
    if not stands and receipt.record:
        receipt = Receipt("pending")
    return Entry(
        **{key: value for key, value in job.items() if key != "receipt"},
        status=receipt.status,
        reason=receipt.reason,
        record=receipt.record,
        differences=entry_differences(job["kind"], receipt.record) if receipt.record else (),
    )


def _published(entry: dict[str, Any], folder: Path) -> Entry:
    own = {"record": folder / entry["record"], "differences": tuple(entry["differences"])}
    return Entry(**{**entry, **own}, published=True)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
