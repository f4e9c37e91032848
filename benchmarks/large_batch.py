"""A step on a large batch of JSON documents: its memory and time by the size of its chunks.

The documents are generated in EMBER's layout. The exit status is 1 if the smallest chunk does not
halve the memory, or if ten times the documents take much more than ten times as long.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch

import dtp
from data import ember
from data.generated import generated_ember
from dtp.hmil import Documents, Hmil, Schema, extract, infer_schema
from dtp.trainer.learner import Learner
from dtp.trainer.recipe import Recipe

GROWTH, TOLERATED_GROWTH = 10, 15


def prepare(folder: Path, count: int) -> float:
    """The CPU seconds of the schema and the extraction of documents whose labels alternate."""
    documents = [ember.features(row) for row in generated_ember.rows(count, (0, 1), seed=1)]
    began, schema = time.process_time(), infer_schema(documents)
    extract(documents, schema, folder)
    schema.save(folder / "schema.json")
    return time.process_time() - began


def one_step(folder: Path, chunk_size: int) -> tuple[float, float]:
    """The megabytes that a step on all the documents adds to the process's peak, and its time."""
    torch.set_num_threads(1)
    documents = Documents(folder)
    model = Hmil(Schema.load(folder / "schema.json"), 1, **ember.NETWORK)
    # What any step loads once, and the mapped files, are not the batch's memory.
    for rows in torch.arange(len(documents)).split(16):
        documents.fetch(rows)
    for size, chunk in (8, 4), (len(documents), chunk_size):
        recipe = Recipe(optimizer="adam", batch_size=size, chunk_size=chunk)
        learner = Learner(model, dtp.DeepTopPush(), documents.fetch, recipe)
        batches = dtp.BalancedSampler(np.arange(size) % 2, size).epoch(0)
        before, began = _peak_megabytes(), time.process_time()
        learner.run(batches, 0, 1)
    return _peak_megabytes() - before, time.process_time() - began


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_batch", description=__doc__)
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--chunks", type=int, nargs="+", default=[250, 1_000, 4_000])
    options = parser.parse_args()
    peaks, seconds, smallest = {}, {}, min(options.chunks)
    # A process's peak never falls, so each measurement needs a new one.
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    print("| Documents | Seconds to prepare | Chunk | A step's added MB | Its seconds |")
    print("|--:|--:|--:|--:|--:|")
    with fresh, tempfile.TemporaryDirectory() as scratch:
        for count in options.documents // GROWTH, options.documents:
            folder = Path(scratch, str(count))
            preparing = fresh.submit(prepare, folder, count).result()
            for chunk in (*options.chunks, 0):
                peaks[chunk], step = fresh.submit(one_step, folder, chunk).result()
                seconds[count, chunk] = preparing + step
                start = f"| {count:,} | {preparing:.1f} | {chunk or 'none'}"
                print(f"{start} | {peaks[chunk]:.0f} | {step:.2f} |", flush=True)
    growth = seconds[options.documents, smallest] / seconds[options.documents // GROWTH, smallest]
    return int(growth > TOLERATED_GROWTH or peaks[smallest] > peaks[0] / 2)


if __name__ == "__main__":
    sys.exit(main())
