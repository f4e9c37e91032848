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
from data.preparation import prepare
from data.prepared import Prepared
from dtp.records.files import DATASET_FACTS, DamagedError, locked
from dtp.records.records import WEIGHTS, read_facts
from dtp.trainer.allocator import keep_freed_memory
from dtp.trainer.progress import say
from workflow.identity import MEASURERS, code_hash, digest, expect_code, measuring_code
from workflow.methods import METHODS
from workflow.receipts import TIMINGS, Job, Receipt, read_receipt
from workflow.running.devices import query_gpus
from workflow.running.gpus import cards, has_gpu
from workflow.running.machine import Machine, cpu_name, describe
from workflow.running.recording import Outcome, finished_record, identity, record
from workflow.running.tensorflow_environment import find_tensorflow


def carry_out(job: Job, machine: Machine) -> Receipt:
    if job.kind == "dataset":
        folder = _record_dataset(job, machine)
    else:
        data_kind = job.needs["dataset"].settings["kind"]
        expect_code(job.code, measuring_code(job.kind, job.settings["method"], data_kind))
        folder = find_record(job) or _measure(job, machine)
    return Receipt(read_facts(folder)["status"], record=folder)


def find_record(job: Job) -> Path | None:
    return finished_record(Path(job.place["records"], digest(record_name(job))))


def record_name(job: Job) -> dict[str, Any]:
    """It needs no prepared data, only the records of the jobs that this one needs."""
    folders = {kind: read_receipt(need).record for kind, need in job.needs.items()}
    facts = {kind: read_facts(folder) for kind, folder in folders.items() if folder}
    settings = job.settings | facts.get("search", {}).get("winner", {})
    if run := folders.get("run"):
        # The bias is that of the run itself. The probes only start from its weights.
        settings |= {**(facts["run"]["settings"] if job.kind == "bias" else {}), "run": run.name}
        if weights := facts["run"].get("checksums", {}).get(WEIGHTS):
            settings["weights"] = weights  # a run that is trained again keeps its name
    if job.kind in TIMINGS:
        gpus = sorted(set(query_gpus("name"))) if has_gpu(job) else []
        settings["as_in_paper"] = dict(METHODS[settings["method"]].as_in_paper)
        settings["machine"] = [cpu_name(), gpus]
    data = facts["dataset"]
    return identity(job.kind, settings, {**data, "hash": data["data_hash"]}, job.code)


def _measure(job: Job, machine: Machine) -> Path:
    name, dataset = record_name(job), job.needs["dataset"]
    settings, folder = name["settings"], Path(job.place["records"], digest(name))
    data = _prepared(dataset, machine)
    if data.facts["hash"] != name["data_hash"]:
        Path(dataset.receipt).unlink(missing_ok=True)
        raise DamagedError(f"{data.folder} was prepared again, and has come out different.")
    framework = METHODS[settings["method"]].framework
    if framework == "tensorflow":
        find_tensorflow(job)
    shared = job.kind == "run" and framework == "torch" and _can_share(job, data)
    data_mb = sum(path.stat().st_size for path in data.folder.glob("*_inputs.npy")) / 1e6
    with cards(job, job.place["processes"] if shared else 1, data_mb) as processes:
        if processes > 1:
            _train_in_processes(processes, name, data, folder, machine)
        else:
            keep_freed_memory()
            measure = import_module(MEASURERS[job.kind]).measure
            record(folder, name, lambda: measure(settings, data, machine, folder))
    return folder


def _record_dataset(job: Job, machine: Machine) -> Path:
    data = _prepared(job, machine, anew=job.force_file.exists())
    name = identity("dataset", {"dataset": job.settings["dataset"]}, data.facts, job.code)
    facts = {key: data.facts[key] for key in ("counts", "features", "licence", "made_with")}
    folder = Path(job.place["records"], digest(name))
    record(folder, name, lambda: Outcome({"hardware": describe(machine), **facts}))
    return folder


def _prepared(job: Job, machine: Machine, anew: bool = False) -> Prepared:
    given, resources = job.settings, Path(job.place["resources"])
    expect_code(job.code, code_hash("data.preparation", given["module"]))
    dataset = given["dataset"]
    folder = resources / "prepared" / f"{dataset}-{digest([given, job.code])}"
    downloads = (resources / "downloads" / dataset).absolute()
    order = Order(dataset, folder, downloads, given["smoke"], given["options"])
    with ExitStack() as held:
        if (anew or not (folder / DATASET_FACTS).exists()) and has_gpu(job):
            held.enter_context(cards(job, 1))
            device = import_module("workflow.running.torch_device").torch_device(machine)
            order = replace(order, device=str(device))
        return prepare(order, given["module"], given["kind"], anew=anew)


def _can_share(job: Job, data: Prepared) -> bool:
    if job.place["processes"] == 1:
        return False
    if data.facts["kind"] == "arrays" and {"layer": "batch_norm"} in data.facts["network"]:
        say(job.settings, "batch norm needs the whole batch, so this run takes one process")
        return False
    return True


def _train_in_processes(
    count: int, name: dict[str, Any], data: Prepared, folder: Path, machine: Machine
) -> None:
    with locked(folder / ".lock"):  # wait here, since torchrun's processes would time out
        if finished_record(folder):
            return
    threads = str(max(1, machine.threads // count))
    launch = [sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={count}"]
    meet = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    train = ["-m", "workflow.train", json.dumps(name["settings"]), str(data.folder), str(folder)]
    options = ["--device", machine.device, "--threads", threads, "--code", name["code_hash"]]
    environment = {**os.environ, "PYTHONSAFEPATH": "1", "OMP_NUM_THREADS": threads}
    if subprocess.run([*launch, *meet, *train, *options], env=environment, check=False).returncode:
        raise RuntimeError("one of the run's processes died, and the others were stopped")
