"""A batch of 20,000 JSON documents: memory by chunk size, and time at ten times the documents.

    python -m benchmarks.large_batch [--documents 20000] [--chunks 250 1000 4000]

The documents are generated in EMBER's layout. Times are CPU seconds on one thread. The exit status
is 1 if the smallest chunk does not halve the memory, or if time grows much faster than the data.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from data import ember
from data.generated import generated_ember
from dtp.base_loss import Loss
from dtp.deeptoppush import DeepTopPush
from dtp.hmil import Documents, Hmil, Schema, extract, infer_schema, read_json_lines
from dtp.losses.cross_entropy import BalancedCrossEntropy
from dtp.sampling import BalancedSampler
from dtp.trainer.learner import Learner
from dtp.trainer.loop import train
from dtp.trainer.recipe import Recipe

LOSSES: dict[str, type[Loss]] = {"BaseLine": BalancedCrossEntropy, "DeepTopPush": DeepTopPush}
GROWTH, TOLERATED_GROWTH = 10, 15
Result = TypeVar("Result")


def prepare(folder: Path, count: int) -> dict[str, float]:
    """Generate and extract documents whose labels alternate, and time the two passes."""
    folder.mkdir()
    path = folder / "documents.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for row in generated_ember.rows(count, (0, 1), seed=1):
            print(json.dumps(ember.features(row)), file=file)
    return {
        "schema": _seconds(
            lambda: infer_schema(read_json_lines(path)).save(folder / "schema.json")
        ),
        "extraction": _seconds(
            lambda: extract(read_json_lines(path), Schema.load(folder / "schema.json"), folder)
        ),
    }


def one_step(folder: Path, method: str, chunk_size: int) -> tuple[float, float]:
    """The megabytes that a step on all the documents adds to the process's peak, and its time."""
    documents = Documents(folder)
    learner = _learner(folder, documents, method, len(documents), chunk_size)
    batches = BalancedSampler(np.arange(len(documents)) % 2, len(documents)).epoch(0)
    # What any step loads once, and the mapped files, are not the batch's memory.
    _learner(folder, documents, method, 8, 4).run(batches[:, :8], 0, 1)
    for rows in torch.arange(len(documents)).split(16):
        documents.fetch(rows)
    before = _peak_megabytes()
    seconds = _seconds(lambda: learner.run(batches, 0, 1))
    return _peak_megabytes() - before, seconds


def one_epoch(folder: Path, batch_size: int, chunk_size: int) -> dict[str, float]:
    documents = Documents(folder)
    learner = _learner(folder, documents, "DeepTopPush", batch_size, chunk_size)
    labels = np.arange(len(documents)) % 2
    train(learner, labels[:batch_size], learner.recipe)  # warms up
    return {
        "epoch": _seconds(lambda: train(learner, labels, learner.recipe)),
        "scoring": _seconds(lambda: learner.scores(documents.fetch, len(documents))),
    }


def _learner(
    folder: Path, documents: Documents, method: str, batch_size: int, chunk_size: int
) -> Learner:
    torch.set_num_threads(1)
    model = Hmil(Schema.load(folder / "schema.json"), 1, **ember.NETWORK)
    recipe = Recipe(epochs=1, optimizer="adam", batch_size=batch_size, chunk_size=chunk_size)
    return Learner(model, LOSSES[method](), documents.fetch, recipe)


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """A process's peak never falls, so each measurement needs its own."""
    context = get_context("forkserver")
    context.set_forkserver_preload(["dtp.trainer.learner", "dtp.hmil.model", "torch._dynamo"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--chunks", type=int, nargs="+", default=[250, 1_000, 4_000])
    options = parser.parse_args()
    counts = (options.documents // GROWTH, options.documents)
    smallest = min(options.chunks)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(count)) for count in counts]
        few, many = (
            _in_new_process(prepare, folder, count)
            | _in_new_process(one_epoch, folder, counts[0], smallest)
            for folder, count in zip(folders, counts, strict=True)
        )
        print(
            f"| Seconds for | {counts[0]:,} documents | {counts[1]:,} | Ratio |\n|---|---|---|---|"
        )
        for stage, short in few.items():
            print(f"| {stage} | {short:.2f} | {many[stage]:.2f} | {many[stage] / short:.1f} |")
        met = sum(many.values()) < TOLERATED_GROWTH * sum(few.values())

        print(f"\n| A step on {counts[1]:,} | Chunk | Added MB | Seconds |\n|---|---|---|---|")
        for method in LOSSES:
            peaks = {}
            for chunk in (*options.chunks, 0):
                peaks[chunk], seconds = _in_new_process(one_step, folders[1], method, chunk)
                print(f"| {method} | {chunk or 'none'} | {peaks[chunk]:.0f} | {seconds:.2f} |")
            met &= peaks[smallest] < peaks[0] / 2
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
