"""Make the records of a group of jobs, which are of one kind and one dataset."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from data.order import Order
from data.preparation import prepare
from data.prepared import Prepared
from dtp.records.files import DATASET_FACTS, DamagedError, finished_metadata, locked
from dtp.trainer.allocator import keep_freed_memory
from dtp.trainer.progress import say
from workflow.identity import MEASURERS, code_hash, digest, expect_code, measuring_code, record_key
from workflow.planning.stacks import run_mb
from workflow.receipts import TIMINGS, Job, Receipt, forget, is_forced, key_of, write_receipt
from workflow.running.devices import query_gpus
from workflow.running.gpus import cards, has_gpu
from workflow.running.machine import Machine, SkipError, cpu_name, describe
from workflow.running.recording import Outcome, outdate, record, record_all


def run_jobs(jobs: list[Job], machine: Machine) -> None:
    first = jobs[0]
    if first.kind == "dataset":
        write_receipt(first, Receipt("ok", record=_record_dataset(first, machine)))
        return
    by_folder = {job.records / digest(key_here(job)): job for job in jobs}
    # Times from two occasions have no ratio, so if one is lacking, all are taken again.
    all_again = first.kind in TIMINGS and not all(map(finished_metadata, by_folder))
    for folder, job in by_folder.items():
        data_kind = job.needs["dataset"].settings["kind"]
        expect_code(job.code, measuring_code(job.kind, job.key.method, data_kind))
        if all_again or is_forced(job):
            for outdated in folder, *_trials_of(job):
                outdate(outdated)
        forget(job)
    if not all(map(finished_metadata, by_folder)):
        _measure(by_folder, machine)
    for folder, job in by_folder.items():
        if job.kind in TIMINGS and finished_metadata(folder):
            write_receipt(job, Receipt("ok", record=folder))


def key_here(job: Job) -> dict[str, Any]:
    """A timing's key also holds the machine, which planning does not know."""
    key = key_of(job)
    if job.kind in TIMINGS:
        gpus = sorted(set(query_gpus("name"))) if has_gpu(job) else []
        key["settings"]["machine"] = [cpu_name(), gpus]
    return key


def _measure(jobs: dict[Path, Job], machine: Machine) -> None:
    keys = {folder: key_here(job) for folder, job in jobs.items()}
    folder, first = next(iter(jobs.items()))
    data = _prepared(first.needs["dataset"], machine)
    if data.facts["hash"] != keys[folder]["data_hash"]:
        forget(first.needs["dataset"])
        raise DamagedError(f"{data.folder} was prepared again, and has come out different.")

    def measure(due: list[Path]) -> Iterator[tuple[Path, Outcome]]:
        measurer = import_module(MEASURERS[first.kind]).measure
        settings = [keys[each]["settings"] for each in due]
        if first.kind == "run":
            yield from measurer(list(zip(settings, due, strict=True)), data, machine)
        elif first.kind not in TIMINGS:
            yield folder, measurer(settings[0], data.task(settings[0]), machine, folder)
        else:
            for each, outcome in zip(due, measurer(settings, data, machine), strict=True):
                if isinstance(outcome, SkipError):
                    write_receipt(jobs[each], Receipt("skipped", str(outcome)))
                else:
                    yield each, outcome

    data_mb = sum(path.stat().st_size for path in data.folder.glob("*_inputs.npy")) / 1e6
    memory_mb = data_mb + sum(map(run_mb, jobs.values()))
    with cards(first, _processes(first, data), memory_mb) as processes:
        if processes > 1:
            _train_in_processes(processes, keys[folder], data, folder, machine)
        else:
            keep_freed_memory()
            record_all(keys, measure)


def _trials_of(job: Job) -> Iterator[Path]:
    """The records of a search's trials. Which of them it tries, only the search itself knows."""
    if job.kind == "search":
        key, varied = key_of(job), {"grid", "starts", "trials", "tasks"}
        varied |= {*job.settings["grid"], *job.settings["starts"][0]}
        fixed = {name: value for name, value in job.settings.items() if name not in varied}
        for folder in job.records.iterdir():
            found = finished_metadata(folder) or {}
            is_trial = (found.get("kind"), found.get("data_hash")) == ("trial", key["data_hash"])
            if is_trial and fixed.items() <= found["settings"].items():
                yield folder


def _record_dataset(job: Job, machine: Machine) -> Path:
    data = _prepared(job, machine, anew=is_forced(job))
    key = record_key("dataset", {"dataset": job.key.dataset}, data.facts, job.code)
    facts = {name: data.facts[name] for name in ("counts", "features", "licence", "made_with")}
    folder = job.records / digest(key)
    record(folder, key, lambda: Outcome({"hardware": describe(machine), **facts}))
    return folder


def _prepared(job: Job, machine: Machine, anew: bool = False) -> Prepared:
    given, dataset, resources = job.settings, job.key.dataset, Path(job.place["resources"])
    expect_code(job.code, code_hash("data.preparation", given["module"]))
    folder = resources / "prepared" / f"{dataset}-{digest([given, job.code])}"
    downloads = (resources / "downloads" / dataset).absolute()
    order = Order(dataset, folder, downloads, given["smoke"], given["options"])
    with ExitStack() as held:
        if (anew or not (folder / DATASET_FACTS).exists()) and has_gpu(job):
            held.enter_context(cards(job, 1))
            device = import_module("workflow.running.torch_device").torch_device(machine)
            order = replace(order, device=str(device))
        return prepare(order, given["module"], given["kind"], anew=anew)


def _processes(job: Job, data: Prepared) -> int:
    has_batch_norm = {"layer": "batch_norm"} in list(data.facts["network"])
    if job.processes > 1 and has_batch_norm:
        say(job.settings, "batch norm needs the whole batch, so this run takes one process")
        return 1
    return job.processes


def _train_in_processes(
    count: int, key: dict[str, Any], data: Prepared, folder: Path, machine: Machine
) -> None:
    with locked(folder / ".lock"):  # wait here, since torchrun's processes would time out
        if finished_metadata(folder):
            return
    threads = str(max(1, machine.threads // count))
    launch = [sys.executable, "-P", "-m", "torch.distributed.run", f"--nproc-per-node={count}"]
    meet = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    train = ["-m", "workflow.train", json.dumps(key["settings"]), str(data.folder), str(folder)]
    options = ["--device", machine.device, "--threads", threads, "--code", key["code_hash"]]
    environment = {**os.environ, "PYTHONSAFEPATH": "1", "OMP_NUM_THREADS": threads}
    if subprocess.run([*launch, *meet, *train, *options], env=environment, check=False).returncode:
        raise RuntimeError("one of the run's processes died, and the others were stopped")
