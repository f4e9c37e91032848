"""HMIL's accuracy on mutagenesis: 188 molecules as nested JSON, the first 100 for training.

    DTP_DATA=FOLDER python -m benchmarks.mutagenesis

It reads FOLDER/mutagenesis/mutagenesis.json, which may be compressed. The file is in the GitHub
repository CTUAvastLab/datasets (CC0). The exit status is 1 if the mean misses the goal.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from data import sources
from data.files import archives
from data.order import DataError, Order
from dtp.hmil import Documents, Hmil, extract, infer_schema
from dtp.losses.cross_entropy import BalancedCrossEntropy
from dtp.trainer.learner import Learner
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe

GOAL = 0.82
TRAINING_ROWS = 100
LABEL = "mutagenic"
SEEDS = range(1, 6)
SETTINGS: dict[str, Any] = {"optimizer": "adam", "lr": 3e-3, "epochs": 25, "average": 0.5}

Molecules = list[dict[str, Any]]


def read_molecules() -> Molecules:
    order = Order("mutagenesis", Path(), Path("resources/downloads/mutagenesis"))
    advice = "This needs mutagenesis.json, from the GitHub repository CTUAvastLab/datasets."
    with archives.opened(sources.supplied(order, "mutagenesis.json*", advice=advice)) as stream:
        return list(json.load(stream))


def accuracy(training: Molecules, test: Molecules, recipe: Recipe) -> float:
    molecules = [{k: v for k, v in row.items() if k != LABEL} for row in training + test]
    labels = np.array([row[LABEL] for row in training])
    schema = infer_schema(molecules[: len(training)])
    with tempfile.TemporaryDirectory() as folder:
        extract(molecules, schema, folder)
        fetch = Documents(folder).fetch
        learner = Learner(Hmil(schema, recipe.seed), BalancedCrossEntropy(), fetch, recipe)
        train(learner, labels, recipe)
        scores = learner.scores(lambda rows: fetch(rows + len(training)), len(test))
    # Training saw the classes as equally common; this puts their true odds back.
    predicted = scores + np.log(labels.mean() / (1 - labels.mean())) > 0
    return float(np.mean(predicted == [row[LABEL] for row in test]))


def main() -> int:
    torch.set_num_threads(1)
    try:
        molecules = read_molecules()
    except DataError as error:
        sys.exit(str(error))
    training, test = molecules[:TRAINING_ROWS], molecules[TRAINING_ROWS:]
    found = []
    for seed in SEEDS:
        found.append(accuracy(training, test, Recipe(seed=seed, **SETTINGS)))
        print(f"seed {seed}: {found[-1]:.3f}", flush=True)
    share = np.mean([row[LABEL] for row in test])
    print(f"mean {np.mean(found):.3f}; goal {GOAL}; majority class {max(share, 1 - share):.3f}")
    return int(np.mean(found) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
