"""Resolve what planning could not know, name the job's record, and have it made."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from data.order import Order
from data.prepared import Prepared
from dtp.files import locked
from dtp.records import is_finished, read_facts
from dtp.trainer.allocator import keep_freed_memory
from envs.environment import has_nvidia_driver
from workflow.identity import MEASURERS, code_hash, digest, measuring_code
from workflow.methods import METHODS
from workflow.receipts import Job, Receipt
from workflow.running.gpus import cards, query_gpus, wants_gpu
from workflow.running.machine import Machine, cpu_name, describe
from workflow.running.outcome import Outcome
from workflow.running.prepare import is_prepared, prepare
from workflow.running.progress import say
from workflow.running.recording import identity, record
from workflow.running.tensorflow_environment import find_tensorflow


class StaleCodeError(Exception):
    def __str__(self) -> str:
        return "The code changed after the jobs were planned."


def carry_out(job: Job, needs: dict[str, Receipt], machine: Machine) -> Receipt:
    if job.kind == "dataset":
        return _prepare(job, machine)
    assert needs["dataset"].prepared is not None
    data, settings = Prepared(needs["dataset"].prepared), _resolved(job, needs)
    if measuring_code(job.kind, settings["method"], data.facts["kind"]) != job.code:
        raise StaleCodeError
    name = identity(job.kind, settings, data, job.code)
    folder = Path(job.place["records"], digest(name))
    if not is_finished(folder):
        framework = METHODS[settings["method"]].framework
        if framework == "tensorflow":
            find_tensorflow(job)
        shared = job.kind == "run" and framework == "torch" and _can_share(job, data)
        with cards(job, job.place["processes"] if shared else 1) as processes:
            if processes > 1:
                _train_in_processes(processes, settings, data, folder, machine)
            else:
                keep_freed_memory()
                measure = import_module(MEASURERS[job.kind]).measure
                record(folder, name, lambda: measure(settings, data, machine, folder))
    return Receipt(read_facts(folder)["status"], record=folder)


def _resolved(job: Job, needs: dict[str, Receipt]) -> dict[str, Any]:
    settings = dict(job.settings)
    if "search" in needs and (search := needs["search"].record):
        settings |= read_facts(search)["winner"]
    if "run" in needs and (run := needs["run"].record):
        settings |= {**read_facts(run)["settings"], "run": run.name}
    if "timing" in job.kind:
        settings["as_in_paper"] = dict(METHODS[settings["method"]].as_in_paper)
        settings["machine"] = [
            cpu_name(),
            sorted(set(query_gpus("name"))) if wants_gpu(job) else [],
        ]
    return settings


def _prepare(job: Job, machine: Machine) -> Receipt:
    given, resources = job.settings, Path(job.place["resources"])
    if code_hash("workflow.running.prepare", given["module"]) != job.code:
        raise StaleCodeError
    dataset = given["dataset"]
    folder = resources / "prepared" / f"{dataset}-{digest([given, job.code])}"
    downloads = (resources / "downloads" / dataset).absolute()
    order = Order(dataset, folder, downloads, given["smoke"], given["options"])
    with ExitStack() as held:
        if wants_gpu(job) and has_nvidia_driver() and not is_prepared(order):
            held.enter_context(cards(job, 1))
            device = import_module("workflow.engines.torch_device").torch_device(machine)
            order = replace(order, device=str(device))
        data = prepare(order, given["module"], given["kind"])

    name = identity("dataset", {"dataset": dataset}, data, job.code)
    facts = {key: data.facts[key] for key in ("counts", "features", "licence", "made_with")}
    target = Path(job.place["records"], digest(name))
    record(target, name, lambda: Outcome({"hardware": describe(machine), **facts}))
    return Receipt("ok", record=target, prepared=folder)


def _can_share(job: Job, data: Prepared) -> bool:
    if job.place["processes"] == 1:
        return False
    if data.facts["kind"] == "arrays" and {"layer": "batch_norm"} in data.facts["network"]:
        say(job.settings, "batch norm needs the whole batch, so this run takes one process")
        return False
    return True


def _train_in_processes(
    count: int, settings: dict[str, Any], data: Prepared, folder: Path, machine: Machine
) -> None:
    with locked(folder / ".lock"):  # wait here, since torchrun's processes would time out
        if is_finished(folder):
            return
    each = replace(machine, threads=max(1, machine.threads // count))
    launch = [sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={count}"]
    meet = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    train = ["-m", "workflow.train", json.dumps(settings), str(data.folder), str(folder)]
    options = ["--device", each.device, "--threads", str(each.threads)]
    environment = {**os.environ, "PYTHONSAFEPATH": "1", "OMP_NUM_THREADS": str(each.threads)}
    if subprocess.run([*launch, *meet, *train, *options], env=environment, check=False).returncode:
        raise RuntimeError("one of the run's processes died, and the others were stopped")
