"""What the rules ask of the plans. A target's path names its preset, so there may be several."""

import atexit
import json
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from envs.environment import SetupError, ensure, has_nvidia_driver, python_path
from workflow.identity import ROOT
from workflow.methods import METHODS
from workflow.planning.advice import advice
from workflow.planning.config import check_config
from workflow.planning.errors import SettingsError, known
from workflow.planning.estimate import core_seconds, estimate
from workflow.planning.jobs import Key
from workflow.planning.plan import Plan
from workflow.planning.presets import preset_names
from workflow.running.machine import NO_GPU

P = ParamSpec("P")
T = TypeVar("T")

MOST_THREADS = 8  # a batch of 32 gains nothing from more
_LAST_SEED = 10_000


def plainly(function: Callable[P, T]) -> Callable[P, T]:
    """End with the message alone: Snakemake would bury it in a traceback."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except (SettingsError, SetupError) as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)
            os._exit(2)

    return wrapper


class Dag:
    @plainly
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow, self.config = workflow, check_config(config)
        root = str(Path(self.config.get("results", "results")).expanduser())
        if set(root) & set("{}"):
            raise SettingsError("Snakemake reads braces as wildcards; leave them out of `results`.")
        self.root = root
        self._plans: dict[str, Plan] = {}
        self._last_words = ""
        atexit.register(self._say_last_words)

    def plan(self, preset: str) -> Plan:
        if preset not in self._plans:
            known(preset, preset_names(), "preset")
            if (named := self.config.get("preset", preset)) != preset:
                print(f"Note: the path names the preset {preset}, not {named}.", file=sys.stderr)
            files = [os.path.relpath(path) for path in self._workflow.configfiles]
            self._plans[preset] = Plan(preset, self.config, files)
        return self._plans[preset]

    @plainly
    def everything(self, wildcards: Any) -> list[str]:
        plan = self.plan(self.config.get("preset", "paper"))
        return [file for name in plan.outputs for file in plan.files(name)]

    @plainly
    def output_inputs(self, wildcards: Any) -> dict[str, str | list[str]]:
        plan, name = self.plan(wildcards.preset), wildcards.get("name", "report")
        folder = wildcards.get("folder", "")
        if plan.stem(name).parent != plan.jobs.folder / folder:
            raise SettingsError(f"{name} is not among the {folder}; ask for {plan.files(name)[0]}.")
        self._workflow.iocache.deactivate()  # it would miss the files that planning changes
        # A cluster's node, a dry run and `--summary` plan too, and must leave all as it is.
        runs = self._workflow.executor_plugin is not None and not self._workflow.dryrun
        order, *sources = plan.inputs(name, acting=runs and self._workflow.is_main_process)
        return {"order": order, "sources": sources}

    def needs(self, wildcards: Any) -> list[str]:
        plan, key = self._find(wildcards)
        return list(plan.jobs[key].needs.values())

    def job(self, wildcards: Any) -> str:
        plan, key = self._find(wildcards)
        return json.dumps(asdict(plan.jobs[key]))

    def priority(self, wildcards: Any) -> int:
        """The cheapest dataset first; within it, seed 1 of every method before seed 2."""
        plan, key = self._find(wildcards)
        datasets = list(plan.jobs.settings.datasets)
        turn = min(key.seed, _LAST_SEED) if key.kind in ("dataset", "run", "search") else _LAST_SEED
        return (len(datasets) - datasets.index(key.dataset)) * (_LAST_SEED + 1) - turn

    def threads(self, wildcards: Any) -> int:
        """One thread a job is the most efficient, so a job gets more only if cores would idle.

        It counts the planned runs and not the unfinished ones, so a resumed run keeps its threads.
        """
        plan, key = self._find(wildcards)
        if not self._is_local():
            return self._processes(key)
        runs = max(1, len(plan.selection.local("run", plan.selection.datasets)))
        share = min(MOST_THREADS, max(1, self.cores() // runs))
        return max(share, self._processes(key))

    def cores(self, wildcards: Any = None) -> int:
        try:
            return int(self._workflow.cores) if self._is_local() else 1
        except Exception:  # Snakemake's own, for `--summary` or `--dag` without `--cores`
            return 1

    def gpus(self, wildcards: Any) -> int:
        """What to ask a cluster for. On one machine, jobs share its GPUs by themselves."""
        _, key = self._find(wildcards)
        if key.kind == "dataset":
            wants = key.dataset == "imagenet"
        else:
            wants = METHODS[key.method].framework != "none"
        return self._processes(key) if wants and self.config.get("device") == "cuda" else 0

    def memory_mb(self, wildcards: Any) -> int:
        plan, key = self._find(wildcards)
        large = plan.jobs.settings.datasets[key.dataset].train_rows > 30_000
        small = plan.jobs.settings.general.get("smoke") or key.dataset == "fashion_mnist"
        return (8_000 if large and not small else 2_500) * self._processes(key)

    def minutes(self, wildcards: Any) -> int:
        """A generous limit for a cluster. A run that outlasts it resumes in the next command."""
        plan, key = self._find(wildcards)
        if key.kind == "dataset":
            return 30 + plan.jobs.settings.datasets[key.dataset].train_rows // 2_000
        return min(24 * 60, 30 + round(3 * core_seconds(plan.jobs, key, cores=1) / 60))

    def python(self, wildcards: Any) -> str:
        """The start of every job's command. -P keeps a user's modules from shadowing ours."""
        python = "python" if self._in_conda() else str(python_path())
        return f"PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(python)} -P"

    @plainly
    def start(self) -> None:
        if self.config.get("device") == "cuda" and self._is_local() and not has_nvidia_driver():
            raise SettingsError(NO_GPU.format("this machine, which has no NVIDIA driver,"))
        if not self._in_conda():
            ensure()
        print(self._estimate(), file=sys.stderr, end="", flush=True)

    def finish(self) -> None:
        jobs = [plan.jobs[key] for plan in self._plans.values() for key in plan.asked]
        problems, failed = advice(jobs)
        places = [plan.where_to_look() for plan in self._plans.values()]
        self._last_words = "\n".join(filter(None, [*places, problems]))
        if failed:
            sys.exit(1)

    def _say_last_words(self) -> None:
        if self._workflow.dryrun:
            print(self._estimate(), file=sys.stderr, end="")
        elif self._last_words:
            print(f"\n{self._last_words}", file=sys.stderr)

    def _estimate(self) -> str:
        texts = (estimate(plan.jobs, plan.due, self.cores()) for plan in self._plans.values())
        return "".join(f"\n{text}\n\n" for text in texts if text)

    def _in_conda(self) -> bool:
        methods = self._workflow.deployment_settings.deployment_method
        return any(method.name == "CONDA" for method in methods)

    def _is_local(self) -> bool:
        plugin = self._workflow.executor_plugin
        cluster = self._workflow.remote_exec or (plugin and plugin.common_settings.non_local_exec)
        return not cluster

    def _processes(self, key: Key) -> int:
        shared = key.kind == "run" and METHODS[key.method].framework == "torch"
        return int(self.config.get("processes", 1)) if shared else 1

    def _find(self, wildcards: Any) -> tuple[Plan, Key]:
        method = "" if wildcards.kind == "dataset" else wildcards.method
        key = Key(wildcards.kind, wildcards.dataset, method, int(wildcards.seed))
        return self.plan(wildcards.preset), key
