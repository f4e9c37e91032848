"""Store the test images that published runs score highest, for the figure `top_negatives`."""

import argparse
from pathlib import Path

from data.prepared import Prepared
from dtp.pictures import write_pictures
from dtp.records import read_facts, read_scores
from figures.top_negatives import shipped_file
from workflow.planning.published import published_presets, published_records

DEPTH = 5  # of each run: more than the figure needs, so that further seeds rarely lack a picture


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m workflow.publish_pictures", description=__doc__
    )
    parser.add_argument("prepared", type=Path, help="the dataset's folder in resources/prepared")
    data = Prepared(parser.parse_args().prepared)
    name, data_hash = data.facts["name"], data.facts["hash"]
    if data.facts["licence"] != "MIT":
        parser.error(f"the licence of {name} is not known to let us pass on its images")
    runs = [
        read_scores(receipt.record)
        for preset in published_presets()
        for key, receipt in published_records(preset).items()
        if (key.kind, receipt.status) == ("run", "ok")
        and receipt.record
        and read_facts(receipt.record)["data_hash"] == data_hash
    ]
    if not runs:
        parser.error(f"no published run was made on the data in {data.folder}")
    write_pictures(shipped_file(name, data_hash), data.array("test", "inputs"), runs, DEPTH)


if __name__ == "__main__":
    main()
