"""Measure how fast this GPU trains, and check that every method trains correctly on it."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.cases import NETWORKS, generate, learner_of, missing_package, steps_of
from benchmarks.gpu.checks import check
from benchmarks.gpu.hours import EPOCHS, FIVE, STACKS, paper_hours
from data import DATASETS
from data.prepared import Prepared
from dtp.sampling import BalancedSampler
from dtp.trainer.group import ways_to_stack
from dtp.trainer.stack import Stack
from workflow.measure.rounds import paired_rounds, training_steps
from workflow.methods import METHODS
from workflow.running.machine import Machine, MachineError, cpu_name
from workflow.running.torch_device import torch_device

Result = dict[str, Any]
ROUNDS = 3


def pace(method: str, data: Prepared, device: str, precision: str, seconds: float) -> Result:
    """The milliseconds of a step for each run that shares it."""
    given: Result = {"data": data, "device": device, "precision": precision}
    plain = {"name": "plain"} if method == "deeptoppush" else {"name": method, "shortcuts": False}
    steps = {("plain", 1): steps_of(**plain, **given)}
    sampler = BalancedSampler(data.array("train", "labels"), seed=1)
    alone = learner_of(method, **given)
    steps["stack=1", 1] = training_steps(alone, sampler.epoch(0))
    for size in STACKS[1:] if (ways := ways_to_stack(alone)) else ():
        runs = [learner_of(method, seed=seed, **given) for seed in range(1, size + 1)]
        batches = np.stack([sampler.epoch(number) for number in range(size)], axis=1)
        for run in runs:
            run.run(batches[:1, 0], 0, 1)  # at which its loss makes its buffers
        steps[f"stack={size}", size] = training_steps(Stack(runs, ways[0]), batches)
    times = paired_rounds(steps, ROUNDS, seconds / ROUNDS)
    ms = {name: 1e3 * np.median(each) / size for (name, size), each in times.items()}
    return {"ms": ms, "times_plain": ms["plain"] / min(ms[n] for n in ms if n != "plain")}


def plan(networks: list[str], precisions: list[str]) -> Iterator[Result]:
    """The most valuable first: the paper's methods on its costliest network."""
    torch_methods = [name for name, method in METHODS.items() if method.framework == "torch"]
    for methods in FIVE, [name for name in torch_methods if name not in FIVE]:
        for network, method in product(networks, methods):
            only, case = METHODS[method].only, {"network": network, "method": method}
            if not only or {network, DATASETS[network].kind} & set(only):
                if method in FIVE and (network, method) in EPOCHS:
                    yield from ({"kind": "pace", **case, "precision": p} for p in precisions)
                yield {"kind": "check", **case}


def measure(case: Result, data_of: Callable[[str], Prepared], options: Any) -> Result:
    if absent := missing_package(case["method"]):
        return {"skipped": f"{absent} is not installed"}
    try:
        given = case["method"], data_of(case["network"]), options.device
        if case["kind"] == "check":
            return check(*given)
        return pace(*given, case["precision"], options.seconds)
    except ModuleNotFoundError as error:  # documents need SciPy and tqdm
        return {"skipped": f"{error.name} is not installed"}
    except Exception as error:  # the other cases are still worth knowing
        return {"failed": f"{type(error).__name__}: {error}"}


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {as_text(part)}" for key, part in value.items()) + ")"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--seconds", type=float, default=0.3, help="of each timing")
    parser.add_argument("--minutes", type=float, default=4.5, help="after which nothing starts")
    parser.add_argument("--json", action="store_true", help="print each result as a line of JSON")
    options = parser.parse_args()
    end = time.monotonic() + 60 * options.minutes
    try:
        is_gpu = torch_device(Machine(options.device)).type == "cuda"
    except MachineError as error:
        sys.exit(f"Error: {error}\nThis check can be rehearsed with --device cpu.")
    precisions, found = ["float32", "tf32"] if is_gpu else ["float32"], []

    def write(kind: str, **result: Any) -> None:
        found.append({"kind": kind, **result})
        print(json.dumps(found[-1]) if options.json else f"{kind} {as_text(result)}", flush=True)

    name = torch.cuda.get_device_name() if is_gpu else cpu_name()
    write("device", name=name, torch=torch.__version__, format=2)
    with tempfile.TemporaryDirectory() as folder:
        data_of = cache(lambda network: generate(network, Path(folder, network)))
        for case in plan(options.networks, precisions):
            late = time.monotonic() > end
            result = {"skipped": "out of --minutes"} if late else measure(case, data_of, options)
            write(**case, **result)
    for precision in precisions:
        write("paper", **paper_hours([each for each in found if "ms" in each], precision))
    return int(any("failed" in each for each in found))


if __name__ == "__main__":
    sys.exit(main())
