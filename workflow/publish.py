"""Add a preset's finished records to published/, without their weights.

Only the preset's own settings are published, and a published entry is never replaced, so no
seed can be run again for a better number.
"""

import argparse
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from dtp.records import records
from dtp.records.bundles import add_to_bundle
from dtp.records.files import write_json
from dtp.records.runs import read_ranks, stored_ranks
from figures import OUTPUTS
from workflow.planning.experiment import preset_names
from workflow.planning.jobs import Jobs
from workflow.planning.published import BUNDLED, FORMAT, PUBLISHED, read_manifest
from workflow.receipts import read_receipt


def publish(preset: str, results: str = "results", into: Path = PUBLISHED) -> int:
    """Return how many entries were added."""
    # Probes need weights, which are not published, so they may come from any seed trained here.
    jobs = Jobs(preset, {"results": results, "partial": True, "rate_seeds": sys.maxsize})
    manifest = read_manifest(preset, into)
    before, bundles = len(manifest), defaultdict[Path, dict[str, Any]](dict)
    for kind in OUTPUTS["report"].needs:
        for key in jobs.keys(kind, list(jobs.experiment.datasets)):
            if key not in manifest and (record := (receipt := read_receipt(jobs[key])).record):
                if preset in BUNDLED:
                    target = into / preset / "records" / f"{key.dataset}.json.gz" / record.name
                    bundles[target.parent][record.name] = without_scores(record)
                else:
                    target = _copy(record, into / preset)
                path = os.path.relpath(target, into / preset)
                fields = {name: value for name, value in key._asdict().items() if value is not None}
                manifest[key] = {**fields, "status": receipt.status, "record": path}
                if receipt.other_code:
                    manifest[key]["other_code"] = True
    for bundle, added in bundles.items():
        add_to_bundle(bundle, added)
    if len(manifest) > before:
        entries = [
            manifest[key] for key in sorted(manifest, key=lambda key: (*key[:4], key.positive or 0))
        ]
        write_json(into / preset / "manifest.json", {"format": FORMAT, "entries": entries})
    return len(manifest) - before


def without_scores(record: Path) -> dict[str, Any]:
    facts = records.read_facts(record)
    if facts["kind"] == "run":
        ranks = read_ranks(record, facts)
        facts["ranks"] = ranks and stored_ranks(ranks)
    return facts | {"checksums": {}}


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
    parser.add_argument("--results", default="results", help="the folder that holds records/")
    parser.add_argument("--into", type=Path, default=PUBLISHED, help="another published/")
    arguments = parser.parse_args()
    if not (added := publish(arguments.preset, arguments.results, arguments.into)):
        print("No new record was found. Those that other code made need `--touch` first.")
    print(
        f"Added {added} records. To draw the published tables and figures from them:\n  ./run "
        f"snakemake --cores all --config preset={arguments.preset} published=true results=published"
    )


if __name__ == "__main__":
    main()
