"""Add a preset's finished records to published/, without their weights.

Only the preset's own settings are published, and a published entry is never replaced, so no
seed can be run again for a better number.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from dtp.records import records
from dtp.records.files import write_json
from figures import OUTPUTS
from workflow.planning.jobs import Jobs
from workflow.planning.presets import preset_names
from workflow.planning.published import FORMAT, PUBLISHED, read_manifest
from workflow.receipts import read_receipt
from workflow.settings import defaults


def publish(preset: str, results: str = "results", into: Path = PUBLISHED, **place: str) -> int:
    """Return how many entries were added. `place` holds the jobs' `resources` and `device`."""
    # Probes need weights, which are not published, so they may come from any seed trained here.
    jobs = Jobs(preset, {"results": results, "rate_seeds": sys.maxsize, **place})
    manifest = read_manifest(preset, into)
    before = len(manifest)
    for kind in OUTPUTS["report"].needs:
        for key in jobs.keys(kind, list(jobs.experiment.datasets)):
            if key not in manifest and (record := (receipt := read_receipt(jobs[key])).record):
                target = _already_published(record, into) or _copy(record, into / preset)
                path = os.path.relpath(target, into / preset)
                manifest[key] = {**key._asdict(), "status": receipt.status, "record": path}
    if len(manifest) > before:
        entries = [manifest[key] for key in sorted(manifest)]
        write_json(into / preset / "manifest.json", {"format": FORMAT, "entries": entries})
    return len(manifest) - before


def _already_published(record: Path, root: Path) -> Path | None:
    """Presets with equal settings share a record, as `field` does with `tuned`."""
    unsummed = {"checksums": None}  # they differ, as the weights are left out
    for path in sorted(root.glob(f"*/records/{record.name}/{records.FACTS}")):
        if records.read_facts(path.parent) | unsummed == records.read_facts(record) | unsummed:
            return path.parent
    return None


def _copy(record: Path, folder: Path) -> Path:
    target = folder / "records" / record.name
    scores = records.read_scores(record) if (record / records.SCORES).exists() else {}
    shutil.rmtree(target, ignore_errors=True)
    # Further columns, such as 3A4's activities, are the dataset's and not ours to pass on.
    ours: records.Arrays = {name: scores[name] for name in ("scores", "labels") if name in scores}
    records.write_record(target, records.read_facts(record), ours)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workflow.publish", description=__doc__)
    parser.add_argument("preset", choices=[name for name in preset_names() if name != "smoke"])
    parser.add_argument("--results", help="the output root to take them from")
    parser.add_argument("--resources", help="as it was set for the jobs")
    parser.add_argument("--device", help="as it was set for the timings")
    parser.set_defaults(**defaults("place"))
    parser.add_argument(
        "--into", type=Path, default=PUBLISHED, help="another checkout's published/"
    )
    arguments = parser.parse_args()
    place = {"resources": arguments.resources, "device": arguments.device}
    added = publish(arguments.preset, arguments.results, arguments.into, **place)
    if not added:
        print(
            "No new record was found. If you expected some, set --results, --resources, --device "
            "and DTP_DATA as they were set for the jobs."
        )
    print(
        f"Added {added} records. To draw the published tables and figures from them:\n  ./run "
        f"snakemake --cores all --config preset={arguments.preset} published=true results=published"
    )


if __name__ == "__main__":
    main()
