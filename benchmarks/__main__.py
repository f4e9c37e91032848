"""Time the training steps against each other, and then whole commands, on one core."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.cases import missing_package, steps_of
from benchmarks.commands import time_commands
from data import DATASETS
from data.order import Order
from data.preparation import prepare
from workflow.measure.rounds import paired_rounds
from workflow.methods import METHODS
from workflow.running.machine import cpu_name

NAMES = {"plain": "the plain loop", "libauc": "LibAUC"} | {n: m.label for n, m in METHODS.items()}
_BOTH = [("deeptoppush", "plain"), ("deeptoppush", "baseline")]
_MORE = [("ap_perf", "baseline"), ("tfco", "baseline"), ("deeptoppush", "libauc")]
PAIRS = {"fashion_mnist": _BOTH + _MORE, "cifar100": _BOTH}


def time_steps(dataset: str, folder: Path, options: argparse.Namespace) -> None:
    order = Order(dataset, folder / dataset, folder, smoke=True)
    data = prepare(order, DATASETS[dataset].module, "arrays")
    steps = {
        name: steps_of(name, data, options.device, lr=1e-3, precision=options.precision)
        for name in sorted({name for pair in PAIRS[dataset] for name in pair})
        if not missing_package(name)
    }
    times = paired_rounds(steps, options.rounds, options.seconds)
    for ours, other in PAIRS[dataset]:
        start = f"| {NAMES[ours]} against {NAMES[other]} | {DATASETS[dataset].label} |"
        if absent := missing_package(ours) or missing_package(other):
            print(f"{start} | not measured: {absent} is not installed |")
            continue
        ratio = np.median(np.divide(times[ours], times[other]))
        result = f"{ratio:.2f}x the time" if other == "baseline" else f"{1 / ratio:.2f}x faster"
        medians = " / ".join(f"{1e3 * np.median(times[name]):.2f}" for name in (ours, other))
        print(f"{start} {medians} | {result} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--precision", choices=("float32", "tf32", "bf16"), default="float32")
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--seconds", type=float, default=0.2, help="of each contender in a round")
    parser.add_argument("--only", choices=("steps", "commands"))
    options = parser.parse_args()
    print(f"{cpu_name()}, one thread, {options.precision}")
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "commands":
            print("\n| Step | Network | Median ms | Ratio |\n|---|---|--:|---|")
            for dataset in PAIRS:
                time_steps(dataset, Path(folder), options)
        if options.only != "steps":
            time_commands(Path(folder))


if __name__ == "__main__":
    main()
