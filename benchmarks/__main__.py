"""Time the training steps against each other, in interleaved rounds on one thread."""

import argparse
import multiprocessing
import statistics
from typing import Any, NamedTuple

from benchmarks.contenders import missing_package, serve
from workflow.running.machine import cpu_name

NAMES = {
    "plain": "the plain loop",
    "baseline": "BaseLine",
    "deeptoppush": "DeepTopPush",
    "ap_perf": "AP-Perf",
    "tfco": "TFCO",
    "libauc": "LibAUC",
}


class Pair(NamedTuple):
    dataset: str
    ours: str
    other: str


PAIRS = [
    Pair("fashion_mnist", "deeptoppush", "plain"),
    Pair("cifar100", "deeptoppush", "plain"),
    Pair("fashion_mnist", "deeptoppush", "baseline"),
    Pair("cifar100", "deeptoppush", "baseline"),
    Pair("fashion_mnist", "ap_perf", "baseline"),
    Pair("fashion_mnist", "tfco", "baseline"),
    Pair("fashion_mnist", "deeptoppush", "libauc"),
]


def race(dataset: str, contenders: list[str], options: dict[str, Any]) -> dict[str, list[float]]:
    """Each contender's seconds a step, in every round. Only one of them runs at a time."""
    context, pipes = multiprocessing.get_context("spawn"), {}
    for name in contenders:
        pipes[name], far_end = context.Pipe()
        context.Process(target=serve, args=(far_end, dataset, name, options), daemon=True).start()
        far_end.close()
        print(f"  {dataset}: {NAMES[name]} is ready on {pipes[name].recv()}", flush=True)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(options["rounds"]):
        for name, pipe in pipes.items():
            pipe.send(True)
            times[name].append(pipe.recv())
    for pipe in pipes.values():
        pipe.send(False)
    for process in multiprocessing.active_children():
        process.join()
    return times


def row(pair: Pair, times: dict[str, list[float]]) -> str:
    start = f"| {NAMES[pair.ours]} against {NAMES[pair.other]} | {pair.dataset} |"
    if absent := missing_package(pair.ours) or missing_package(pair.other):
        return f"{start} | not measured: {absent} is not installed |"
    ours, other = times[pair.ours], times[pair.other]
    ratio = statistics.median(a / b for a, b in zip(ours, other, strict=True))
    steps = f"{1e3 * statistics.median(ours):.1f} / {1e3 * statistics.median(other):.1f}"
    result = f"{ratio:.2f}x the time" if pair.other == "baseline" else f"{1 / ratio:.2f}x faster"
    return f"{start} {steps} | {result} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--precision", choices=("float32", "tf32", "bf16"), default="float32")
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--seconds", type=float, default=0.2, help="of each contender in a round")
    options = vars(parser.parse_args())
    times = {}
    for dataset in dict.fromkeys(pair.dataset for pair in PAIRS):
        names = [n for pair in PAIRS if pair.dataset == dataset for n in (pair.ours, pair.other)]
        present = [name for name in dict.fromkeys(names) if not missing_package(name)]
        times[dataset] = race(dataset, present, options)
    print(f"\n{cpu_name()}, one thread, {options['precision']}; the median of the rounds\n")
    print("| Step | Network | ms | Ratio |\n|---|---|--:|---|")
    print("\n".join(row(pair, times[pair.dataset]) for pair in PAIRS))


if __name__ == "__main__":
    main()
