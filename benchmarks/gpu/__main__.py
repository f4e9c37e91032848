"""Check that every torch method trains correctly on this GPU, and measure how fast."""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu import pace
from benchmarks.gpu.cases import NETWORKS, generate, papers_epochs, torch_methods
from benchmarks.gpu.checks import Check, check
from benchmarks.gpu.pace import NOT_LAZY, PLAIN, Case, Pace
from benchmarks.gpu.report import as_text
from data import DATASETS
from data.files.progress import say
from dtp.trainer.recipe import Recipe
from figures.paper import SECONDS_PER_EPOCH
from workflow.methods import METHODS
from workflow.running.machine import Machine, MachineError, cpu_name
from workflow.running.torch_device import torch_device


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--jobs", type=int, default=4, help="that share the card, beside one alone")
    parser.add_argument("--seconds", type=float, default=0.6, help="of each timing")
    parser.add_argument("--json", action="store_true", help="print data in place of tables")
    options = parser.parse_args()
    if options.jobs < 1 or not options.seconds > 0:
        parser.error("--jobs and --seconds must be above 0")
    try:
        is_gpu = torch_device(Machine(options.device)).type == "cuda"
    except MachineError as error:
        sys.exit(f"Error: {error}\nThis check can be rehearsed with --device cpu.")

    checks: list[Check] = []
    paces: dict[Case, Pace] = {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as held:
        jobs = [held.enter_context(pace.start_job()) for _ in range(options.jobs)]
        for network in dict.fromkeys(options.networks):
            say(f"Checking and timing the network of {DATASETS[network].label}")
            try:
                data = generate(network, Path(scratch, network))
            except ModuleNotFoundError as error:  # documents need SciPy and tqdm
                say(f"It is left out, since {error.name} is not installed.")
                continue
            own = [check(method, data, options.device) for method in torch_methods(network)]
            checks += own
            # Documents are batched on the CPU, so generated ones say little about the real pace.
            if data.facts["kind"] == "arrays" and not any(each.problem for each in own):
                try:
                    paces |= {
                        case: pace.measure(case, jobs, data.folder, options.device, options.seconds)
                        for case in _cases(network, is_gpu, options.jobs)
                    }
                except (RuntimeError, ValueError) as error:  # as when the card's memory runs out
                    problem = f"the timing failed, perhaps for too many --jobs: {error}"
                    checks.append(Check(network, None, problem))
    found = {
        "format": 1,
        "device": torch.cuda.get_device_name() if is_gpu else cpu_name(),
        "is_gpu": is_gpu,
        "torch": torch.__version__,
        "checks": list(map(asdict, checks)),
        "paces": [_per_epoch(case, paces) for case in paces],
        "paper": paper_hours(paces),
    }
    print(json.dumps(found, indent=1) if options.json else as_text(found))
    return int(any(each.problem for each in checks))


def _cases(network: str, is_gpu: bool, jobs: int) -> Iterator[Case]:
    methods = [name for name in torch_methods(network) if METHODS[name].by_default]
    precisions = ("float32", "tf32") if is_gpu else ("float32",)
    for step, precision, count in product(
        [PLAIN, *methods, NOT_LAZY], precisions, sorted({1, jobs})
    ):
        if count == 1 or step in methods:
            yield Case(network, step, precision, count)


def _per_epoch(case: Case, paces: dict[Case, Pace]) -> dict[str, Any]:
    seconds, plain = paces[case].seconds_per_step, Case(case.network, PLAIN, case.precision, 1)
    return {
        **asdict(case),
        **asdict(paces[case]),
        "seconds_per_epoch": seconds * _steps_per_epoch(case.network),
        "papers_seconds_per_epoch": SECONDS_PER_EPOCH.get(case.network, {}).get(case.step),
        "speedup_over_plain": paces[plain].seconds_per_step / seconds,
    }


def paper_hours(paces: dict[Case, Pace]) -> dict[str, Any]:
    """The runs of the preset `paper` at these paces, and which of them were not timed."""
    hours = dict.fromkeys(((case.precision, case.jobs) for case in paces), 0.0)
    timed, left_out = {(case.network, case.step) for case in paces}, []
    for (dataset, method), epochs in papers_epochs().items():
        network = next(name for name, datasets in NETWORKS.items() if dataset in datasets)
        if (network, method) not in timed:
            whole = (network, PLAIN) not in timed
            left_out.append(DATASETS[dataset].label if whole else METHODS[method].label)
            continue
        for setup in hours:
            seconds = paces[Case(network, method, *setup)].seconds_per_step
            hours[setup] += epochs * _steps_per_epoch(dataset) * seconds / 3600
    times = [{"precision": p, "jobs": jobs, "hours": total} for (p, jobs), total in hours.items()]
    return {"times": times, "left_out": list(dict.fromkeys(left_out))}


def _steps_per_epoch(dataset: str) -> int:
    return DATASETS[dataset].train_rows // Recipe().batch_size


if __name__ == "__main__":
    sys.exit(main())
