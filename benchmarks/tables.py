"""What `dtp fit` costs on a table, and how its models compare with scikit-learn's.

python -m benchmarks.tables speed [--rows 100000 1000000]
python -m benchmarks.tables quality
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import dtp
from data import open_tables
from data.order import Order
from dtp.cli import main as command
from dtp.metrics import tpr_at_fpr

BLOCK_ROWS = 10_000
SPLITS = 5
BUDGET = 0.01
MEASURES = ("caught", "false alarms", "tpr at 1%")


def write_table(path: Path, rows: int) -> None:
    """30 columns and a label: 25 of numbers in many units with 2% missing, and 5 of text."""
    random = np.random.default_rng(1)
    for start in range(0, rows, BLOCK_ROWS):
        size = min(BLOCK_ROWS, rows - start)
        numbers, kinds = random.normal(size=(size, 25)), random.integers(12, size=(size, 5))
        odds = numbers[:, :4].sum(1) + 2 * numbers[:, 4] * numbers[:, 5] + 3 * (kinds[:, 0] == 0)
        numbers[random.random(numbers.shape) < 0.02] = np.nan
        block = pd.DataFrame((numbers * 10.0 ** (np.arange(25) % 5)).round(4)).add_prefix("x")
        for i, kind in enumerate(kinds.T):
            block[f"kind{i}"] = [f"type {k}" for k in kind]
        block["label"] = (2 * odds + random.logistic(size=size) > 8).astype(int)
        block.to_csv(path, mode="a", header=not start, index=False)


def measure(*arguments: str | Path) -> NDArray[np.float64]:
    """The CPU seconds and the peak megabytes of one `dtp` command.

    Its peak starts from this process's, which is why the larger libraries are imported late.
    """
    with subprocess.Popen([sys.executable, "-m", "dtp", *arguments], stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"dtp {arguments[0]} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return np.array([usage.ru_utime + usage.ru_stime, megabytes])


def speed(sizes: list[int]) -> None:
    costs = {}
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table, model, scores = (Path(folder, name) for name in ("t.csv", "m.dtp", "s.csv"))
            write_table(table, rows)
            costs["fit", rows] = measure("fit", table, "--label", "label", "--out", model)
            costs["score", rows] = measure("score", model, table, "--out", scores)
    print("| Command | Rows | CPU s | Peak MB | CPU ratio | Memory ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for (name, rows), cost in sorted(costs.items()):
        ratios = cost / costs[name, sizes[0]]
        cells = [f"{rows:,}", *(f"{c:,.0f}" for c in cost), *(f"{r:.1f}" for r in ratios)]
        print(f"| `{name}` | {' | '.join(cells)} |")


def datasets() -> Iterator[tuple[str, Any, Any]]:
    """The workflow's three tables, three that come with scikit-learn, and four generated ones."""
    from sklearn import datasets as bundled

    for name, table in open_tables.TABLES.items():
        folder = Path("resources", "downloads", name)
        x, y = open_tables.read_table(open_tables.fetch(Order(name, folder, folder)), table)
        rows = np.sort(np.unique(x, axis=0, return_index=True)[1])  # no copy in two folds
        yield name, x[rows], y[rows]
    random = np.random.default_rng(1)
    x, y = bundled.load_breast_cancer(return_X_y=True)
    yield "Breast cancer", x, y == 0
    x, y = bundled.load_digits(return_X_y=True)
    yield "Odd digits", x, y % 2 == 1
    x = random.normal(size=(3000, 30))
    odds = 1.2 * x[:, :6].sum(1) + random.logistic(size=len(x))
    yield "Linear, noisy", x * 10 ** random.uniform(-2, 3, 30), odds > 3.5
    x, y = bundled.make_classification(12_000, 30, n_informative=10, weights=[0.9], random_state=1)
    yield "Clusters", x, y == 1
    x = random.lognormal(sigma=1.5, size=(12_000, 20))
    rules = ((x[:, 0] > 4) & (x[:, 1] < 0.6)) | ((x[:, 2] > 2) & (x[:, 2] < 5) & (x[:, 3] > 2))
    yield "Sharp rules", x, 6 * rules + 0.75 * np.log(x[:, 4]) + random.logistic(size=len(x)) > 5
    x, y = bundled.load_diabetes(return_X_y=True)
    yield "Diabetes, top quarter", x, y > np.quantile(y, 0.75)
    x, y = bundled.make_friedman1(12_000, 20, noise=1.0, random_state=1)
    yield "Friedman 1, top tenth", x, y > np.quantile(y, 0.9)


def quality() -> None:
    """Both models under the same threshold rule, tested on each fifth of a set in turn."""
    from sklearn.model_selection import StratifiedKFold

    print("| Data | Rows | Measure | `dtp fit` | Boosting | Lead, with its 95% interval |")
    print("|---|--:|---|--:|--:|--:|")
    means = []
    for name, x, y in datasets():
        folds = StratifiedKFold(SPLITS, shuffle=True, random_state=1).split(x, y)
        rates = np.array([rates_of_both(x, y, fold, seed) for seed, fold in enumerate(folds)])
        print_rows(f"{name} | {len(y):,}", rates)
        means.append(rates.mean(axis=0))
    print_rows("All sets |", np.array(means))


def rates_of_both(x: Any, y: Any, fold: Any, seed: int) -> list[list[float]]:
    from sklearn.ensemble import HistGradientBoostingClassifier

    train, test = fold
    frame, positive = pd.DataFrame(x).add_prefix("x"), y[test]
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        table, model = f"{folder}/train.parquet", f"{folder}/model.dtp"
        frame.assign(label=y).iloc[train].to_parquet(table)
        command(
            ["fit", table, "--label=label", f"--fpr={BUDGET}", f"--seed={seed}", "--out", model]
        )
        ours = dtp.load(model)
    trees = HistGradientBoostingClassifier(random_state=seed)
    boosting = dtp.FalseAlarmBudget(trees, BUDGET, random_state=seed).fit(x[train], y[train])
    our_margins = ours.score(frame.iloc[test]) - ours.threshold.value
    return [
        [(m[positive] > 0).mean(), (m[~positive] > 0).mean(), tpr_at_fpr(positive, m, BUDGET)]
        for m in (our_margins, boosting.decision_function(x[test]))
    ]


def print_rows(title: str, rates: NDArray[np.float64]) -> None:
    from scipy.stats import ttest_rel

    for measure, (ours, boosting) in zip(MEASURES, 100 * rates.T, strict=True):
        low, high = ttest_rel(ours, boosting).confidence_interval()
        lead = f"{(ours - boosting).mean():+.1f} ({low:+.1f} to {high:+.1f})"
        print(f"| {title} | {measure} | {ours.mean():.1f} | {boosting.mean():.1f} | {lead} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure `dtp fit` on tables.")
    parser.add_argument("what", choices=("speed", "quality"))
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    speed(options.rows) if options.what == "speed" else quality()
