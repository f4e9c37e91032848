"""Time whole commands on one core, with stacked runs and with each run as a job of its own."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from torch import nn

from workflow.identity import ROOT

ROWS, COLUMNS = 8_000, 102  # a column becomes five features, and ResNet-18 gives 512
#: A head takes as many steps as one on CIFAR-100's features does in three epochs.
COMMANDS = {
    "Ten seeds on Bank": ["datasets=bank", "seeds=10"],
    "A hundred dense heads": [
        "datasets=heads",
        "seeds=100",
        "epochs=25",
        f"network={__file__}:head",
    ],
}


def head(shape: tuple[int, ...]) -> nn.Module:
    return nn.Linear(shape[0], 1)


def time_commands(folder: Path) -> None:
    config = _write_config(folder)
    print("\n| Command | Seconds, stacked / with stack=1 | Ratio |\n|---|--:|---|")
    for name, settings in COMMANDS.items():
        _seconds(config, "first", *settings, "seeds=1", "epochs=1")  # prepares the data
        stacked = _seconds(config, "stacked", *settings)
        alone = _seconds(config, "alone", *settings, "stack=1")
        print(
            f"| {name} | {stacked:.0f} / {alone:.0f} | {alone / stacked:.1f}x faster |", flush=True
        )


def _write_config(folder: Path) -> Path:
    """With a generated table, in place of a backbone's features."""
    features = np.random.default_rng(0).normal(size=(ROWS, COLUMNS))
    table = np.column_stack([features[:, :8].sum(1) > 4, features])
    header = ",".join(["label", *(f"x{i}" for i in range(COLUMNS))])
    np.savetxt(folder / "heads.csv", table, "%.3g", ",", header=header, comments="")
    own = {"heads": {"path": str(folder / "heads.csv"), "label": "label"}}
    settings = {"preset": "quick", "methods": "deeptoppush", "timed": False, "probes": 0}
    settings |= {"device": "cpu", "own_datasets": own, "resources": str(folder / "resources")}
    (folder / "config.json").write_text(json.dumps(settings))
    return folder / "config.json"


def _seconds(config: Path, results: str, *settings: str) -> float:
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "tables", "--configfile"]
    command += [str(config), "--config", f"results={config.parent / results}", *settings]
    began = time.perf_counter()
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"Error: a timed command failed\n{done.stderr[-2000:]}")
    return time.perf_counter() - began
