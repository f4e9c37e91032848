"""Peak memory of preparing SVHN and 3A4, on generated files of the real size and layout.

    python -m benchmarks.preparation [svhn] [3a4]

Needs 2.5 GB in the temporary folder. The exit status is 1 if a peak reaches the limit.
"""

import argparse
import importlib
import os
import resource
import sys
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

from data import DATASETS, merck_3a4, svhn
from data.order import Order
from data.prepared import seal

LIMIT_GB = 6
Result = TypeVar("Result")


def generate_svhn(folder: Path) -> None:
    """Compressed, as the real files are. The images are blank, which keeps this quick."""
    from scipy.io import savemat

    for part, rows in svhn.ROWS.items():
        images = np.zeros((*svhn.INPUT_SHAPE, rows), np.uint8, order="F")
        digits = (np.arange(rows)[:, None] % 10 + 1).astype(np.uint8)
        savemat(folder / svhn.SOURCES[part].name, {"X": images, "y": digits}, do_compression=True)


def generate_3a4(folder: Path) -> None:
    """Memory follows the counts that are not 0: about 3% here, and 2% in Merck's sample."""
    random = np.random.default_rng(0)
    columns = {"train": np.arange(9_177), "test": np.arange(2_618, merck_3a4.DESCRIPTORS)}
    frequency = 1 / (random.permutation(merck_3a4.DESCRIPTORS) + 50)
    path = folder / merck_3a4.SUPPLEMENT.name
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for split, own in columns.items():
            shares = np.cumsum(frequency[own]) / frequency[own].sum()
            zeros = np.frombuffer(b",0" * len(own), np.uint8)
            with archive.open(merck_3a4.FILES[split], "w") as file:
                file.write(f"MOLECULE,Act,{','.join(f'D_{n}' for n in own)}\n".encode())
                for row in range(merck_3a4.ROWS[split]):
                    cells = zeros.copy()
                    present = np.searchsorted(shares[:-1], random.random(300))
                    cells[2 * present + 1] = ord("0") + random.integers(1, 10, len(present))
                    file.write(f"M_{row},{random.normal(5):.4f}".encode() + cells.tobytes() + b"\n")


GENERATORS = {"svhn": generate_svhn, "3a4": generate_3a4}


def measure(order: Order) -> tuple[int, float, float]:
    """The rows prepared, the peak resident memory in GB, and the CPU seconds."""
    os.environ.pop("DTP_DATA", None)
    description = importlib.import_module(DATASETS[order.name].module).prepare(order)
    counts = seal(order.folder, order.name, "arrays", description).facts["counts"]
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return sum(split["rows"] for split in counts.values()), peak, usage.ru_utime + usage.ru_stime


def in_new_process(function: Callable[..., Result], argument: object) -> Result:
    """A process's peak never falls, so each step needs its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, argument).result()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("datasets", nargs="*")
    names = parser.parse_args().datasets or list(GENERATORS)
    if unknown := [name for name in names if name not in GENERATORS]:
        parser.error(f"unknown dataset {unknown[0]}; choose from {', '.join(GENERATORS)}")
    peaks = []
    for name in names:
        with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as prepared:
            in_new_process(GENERATORS[name], Path(files))
            rows, peak, seconds = in_new_process(measure, Order(name, Path(prepared), Path(files)))
        print(f"{name}: {rows:,} rows, peak {peak:.2f} GB, {seconds:.0f} s of CPU", flush=True)
        peaks.append(peak)
    return int(max(peaks) >= LIMIT_GB)


if __name__ == "__main__":
    sys.exit(main())
