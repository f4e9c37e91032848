"""LightGBM's boosted trees, to be added to a table's network.

On macOS, torch and LightGBM each bring their own OpenMP. Either order of loading them is reported
to crash in OpenMP's threads, but not torch first and then LightGBM on one thread. One thread also
makes the trees the same on every machine.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dtp.detector.fitting import Options
from dtp.detector.fitting.groups import Mask
from dtp.detector.fitting.selection import Candidate, MethodSelector
from dtp.detector.fitting.splits import Split

PARAMETERS = {
    "objective": "binary",
    "feature_fraction": 0.8,
    "lambda_l2": 1,
    "min_data_in_leaf": 15,
    "num_threads": 1,
    "force_col_wise": True,  # or it would choose by a timing
    "verbosity": -1,
}
MOST_TREES, PATIENCE = 400, 20
#: With fewer rows, the trees are grown again on the training and the validation rows together.
FEW_ROWS = 40_000
#: The sum and its parts are close, so a wider range of rates and a milder test tell them apart.
REACH, CLEAR_LEAD = 10, 0.8


def add_trees(
    network: Candidate, inputs: NDArray[np.float32], positive: Mask, split: Split, options: Options
) -> tuple[Candidate, dict[str, Any]]:
    """The sum of the network and the trees, or the one of them that is clearly better."""
    parameters = PARAMETERS | {"seed": options.seed % 2**31}
    rows = np.append(split.train, split.validation)
    known = lightgbm.Dataset(inputs[rows], positive[rows], params=parameters)
    train, validation = map(known.subset, np.split(np.arange(len(rows)), [len(split.train)]))
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    trees = lightgbm.train(parameters, train, MOST_TREES, [validation], callbacks=[stop])
    scores = trees.predict(inputs[split.validation], raw_score=True, num_threads=1)

    if len(rows) < FEW_ROWS:
        count = trees.best_iteration * len(rows) // len(split.train)
        trees = lightgbm.train(parameters, known, count)
    weights = {"trees": np.frombuffer(trees.model_to_string().encode(), np.uint8)}
    both = Candidate(f"{network.method}+trees", network.weights | weights, network.scores + scores)
    selector = MethodSelector(positive[split.validation], options.fpr, REACH, CLEAR_LEAD)
    return selector.choose([both, network, Candidate("trees", weights, scores)])


def load_trees(saved: NDArray[np.uint8]) -> Callable[[NDArray[np.float32]], Any]:
    """What gives the log odds of rows of inputs."""
    with threadpool_limits(1, "openmp"):  # reading a model takes no `num_threads`
        trees = lightgbm.Booster(model_str=saved.tobytes().decode())
    return partial(trees.predict, raw_score=True, num_threads=1)
