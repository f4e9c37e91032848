"""Train one run without Snakemake, alone or under torchrun. It resumes if it was interrupted."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from data.prepared import Prepared
from dtp.records.records import read_facts
from dtp.trainer.allocator import keep_freed_memory
from dtp.trainer.recipe import Recipe, recipe_settings
from dtp.trainer.setting import Setting, known, whole
from workflow.accept import take_over
from workflow.identity import (
    StaleCodeError,
    expect_code,
    import_as_hashed,
    measuring_code,
    network_settings,
    record_key,
)
from workflow.measure import run, validation
from workflow.methods import METHODS
from workflow.running.machine import Machine, MachineError
from workflow.running.recording import record
from workflow.settings import SETTINGS, method_name


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workflow.train", description=__doc__)
    parser.add_argument("settings", help='a JSON object or its file: {"method": "deeptoppush"}')
    parser.add_argument("prepared", type=Path, help="a folder under resources/prepared/")
    parser.add_argument("record", type=Path, help="the folder to write")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--validate", action="store_true", help="hold out a fifth, and leave the test set closed"
    )
    parser.add_argument("--touch", action="store_true", help="go on from other code's checkpoint")
    parser.add_argument("--code", help=argparse.SUPPRESS)  # the hash that a job has planned
    arguments = parser.parse_args()
    import_as_hashed()
    keep_freed_memory()
    try:
        (data := Prepared(arguments.prepared)).verify()
        settings = _settings(arguments.settings, data)
        data = data.task(settings)
        code = measuring_code("run", settings["method"], data.facts["kind"])
        expect_code(arguments.code or code, code)
        machine = Machine(arguments.device, arguments.threads)
        if arguments.touch:
            key = record_key("run", settings, data.facts, code)
            take_over(arguments.record, key, [arguments.record])
        if arguments.validate:
            if METHODS[settings["method"]].framework == "none" or "WORLD_SIZE" in os.environ:
                raise ValueError("--validate needs a method that trains a network, in one process")
            (facts,) = validation.recorded({arguments.record: settings}, data, machine)
            print(f"{arguments.record}: {validation.verdict(facts)}")
            return
        train(settings, data, machine, arguments.record)
        if os.environ.get("RANK", "0") == "0":
            print(f"{arguments.record}: {read_facts(arguments.record)['status']}")
    except (OSError, ValueError, MachineError, StaleCodeError) as error:
        sys.exit(f"Error: {error}")


def train(settings: dict[str, Any], data: Prepared, machine: Machine, folder: Path) -> None:
    code = measuring_code("run", settings["method"], data.facts["kind"])
    name = record_key("run", settings, data.facts, code)
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        from workflow.running.processes import train_together  # here, since it imports torch

        train_together(name, data, machine, folder)
    else:
        record(folder, name, lambda: run.measure_one(settings, data, machine, folder))


def _settings(text: str, data: Prepared) -> dict[str, Any]:
    """The given settings, with the paper's for all that they leave out."""
    given = json.loads(text if text.lstrip().startswith("{") else Path(text).read_bytes())
    given["method"] = method_name(str(given.get("method_file") or given.get("method")))
    method = METHODS[given["method"]]
    given |= {"method_file": method.module} if method.is_own else {}
    recipe = {"seed": 1} if method.framework == "none" else asdict(Recipe())
    defaults = {"dataset": data.facts["name"], "method": "", **recipe, **method.settings}
    declared = SETTINGS | recipe_settings() | {"positive": Setting(whole(0))}
    for key, value in given.items():
        known(key, [*defaults, "positive", "network", "network_code", "method_file"], "setting")
        defaults[key] = declared[key].values.parse(key, value) if key in declared else value
    return network_settings(defaults.get("network")) | defaults


if __name__ == "__main__":
    main()
