"""Store the test images that published runs score highest, for the figure `top_negatives`."""

import argparse
from pathlib import Path

import numpy as np

from dtp.records.files import DATASET_FACTS, read_json
from dtp.records.pictures import write_pictures
from dtp.records.records import read_scores
from dtp.records.runs import load_runs
from figures.plots.top_negatives import shipped_file

PUBLISHED = Path(__file__).parents[2] / "published"
DEPTH = 5  # of each run: more than the figure needs, so that further seeds rarely lack a picture


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m figures.pictures", description=__doc__)
    parser.add_argument("prepared", type=Path, help="the dataset's folder in resources/prepared")
    folder = parser.parse_args().prepared
    data, runs = read_json(folder / DATASET_FACTS), load_runs(PUBLISHED)
    if data["licence"] != "MIT":
        parser.error(f"the licence of {data['name']} is not known to let us pass on its images")
    records = runs.record[(runs.status == "ok") & (runs.data_hash == data["hash"])]
    if records.empty:
        parser.error(f"no published run was made on the data in {folder}")
    images, scores = np.load(folder / "test_inputs.npy"), [read_scores(Path(r)) for r in records]
    write_pictures(shipped_file(data["name"], data["hash"]), images, scores, DEPTH)


if __name__ == "__main__":
    main()
