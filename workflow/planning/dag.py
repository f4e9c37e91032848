"""What the rules ask of the plans. A target's path names its preset, so there may be several.

Snakemake decides what runs. It is told only what file times cannot show: that a receipt's record
is gone or damaged, or that an output was drawn from other records.
"""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from dtp.records.files import DamagedError
from dtp.trainer.setting import TEXT, SettingsError
from envs.environment import SetupError, python_path
from workflow.identity import ROOT
from workflow.planning.plan import Plan
from workflow.planning.presets import load_preset
from workflow.receipts import Job, Key, read_receipt
from workflow.settings import SETTINGS, checked


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End with the message alone: Snakemake would bury it in a traceback."""
    try:
        yield
    except (SettingsError, SetupError, DamagedError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(2)


class Dag:
    @exit_on_user_error()
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        # Snakemake reads a value as YAML, which makes "a" of "a #b", and 1.1 of "1.10".
        typed = dict(word.split("=", 1) for word in workflow.config_settings.config_args)
        texts = {
            key: text
            for key, text in typed.items()
            if key in SETTINGS and SETTINGS[key].values is TEXT and text[:1] not in "'\""
        }
        self.workflow, self.config = workflow, checked({**config, **texts})
        self.root = str(Path(self.config.get("results", SETTINGS["results"].default)).expanduser())
        if set(self.root) & set("{}<>"):
            raise SettingsError("Snakemake reads { } < > as its own; leave them out of `results`.")
        if any(path.is_file() for path in (Path(self.root), *Path(self.root).parents)):
            raise SettingsError(f"A file is in the way of {self.root}; name another folder.")
        self.preset = self.config.get("preset", SETTINGS["preset"].default)
        load_preset(self.preset)
        self.plans: dict[str, Plan] = {}
        self.asked: list[tuple[Plan, str]] = []  # the outputs of this command

    def plan(self, preset: str) -> Plan:
        if preset not in self.plans:
            if (named := self.config.get("preset", preset)) != preset:
                print(f"Note: the path names the preset {preset}, not {named}.", file=sys.stderr)
            files = [os.path.relpath(path) for path in self.workflow.configfiles]
            self.plans[preset] = Plan(preset, self.config, files)
        return self.plans[preset]

    def targets(self, *folders: str) -> Callable[[Any], list[str]]:
        """An input function: every output of the preset that lies in one of these folders."""

        def files(wildcards: Any) -> list[str]:
            with exit_on_user_error():
                plan = self.plan(self.preset)
                names = (n for n in plan.outputs if plan.sources(n).output.folder in folders)
                return [file for name in names for file in plan.files(name)]

        return files

    def receipts_to_draw(self, wildcards: Any) -> list[str]:
        with exit_on_user_error():
            plan, name = self.plan(wildcards.preset), wildcards.get("name", "report")
            if (folder := wildcards.get("folder", "")) != plan.sources(name).output.folder:
                raise SettingsError(f"{name} is not among the {folder}; try {plan.files(name)[0]}.")
            self.asked.append((plan, name))
            stamp = plan.stamp(name)
            if not stamp.is_file() or stamp.read_bytes() != plan.drawn_from(name).encode():
                self._mark_as_due(plan.files(name))
            return [job.receipt for job in plan.waits_for(name)]

    def receipts_of(self, *kinds: str) -> Callable[[Any], list[str]]:
        """An input function: the receipts of the jobs of these kinds that a job needs."""

        def receipts(wildcards: Any) -> list[str]:
            job = self.job(wildcards)
            if not all(read_receipt(each).is_done for each in (job, *job.members)):
                self._mark_as_due([job.receipt])
            return [job.needs[kind].receipt for kind in kinds if kind in job.needs]

        return receipts

    @exit_on_user_error()
    def job(self, wildcards: Any) -> Job:
        plan, method = self.plan(wildcards.preset), wildcards.method if int(wildcards.seed) else ""
        key = Key(wildcards.kind, wildcards.dataset, method, int(wildcards.seed))
        for jobs in plan.jobs, *(jobs for _, jobs in plan.cells):
            if jobs[key].receipt.endswith(f".{wildcards.name}.json"):
                return jobs[key]
        raise SettingsError("The settings, data or code changed after the jobs were planned.")

    def job_command(self, wildcards: Any) -> str:
        job = json.dumps(asdict(self.job(wildcards)))
        return f"{self.python()} -m workflow.job {shlex.quote(job)}"

    @exit_on_user_error()
    def download_command(self, wildcards: Any) -> str:
        plan = self.plan(self.preset)
        jobs = [plan.jobs[key] for key in plan.jobs.keys("dataset", plan.selection.datasets)]
        words = json.dumps([[job.settings for job in jobs], jobs[0].place["resources"]])
        return f"{self.python()} -m data.files.fetch {shlex.quote(words)}"

    def draw_command(self, wildcards: Any) -> str:
        return self.drawing(self.plan(wildcards.preset), [wildcards.get("name", "report")])

    def drawing(self, plan: Plan, names: list[str]) -> str:
        words = shlex.join([json.dumps([plan.preset, plan.config, plan.config_files]), *names])
        return f"{self.python()} -m workflow.draw {words}"

    def python(self) -> str:
        """The start of every command. -P keeps a user's modules from shadowing ours."""
        python = "python" if self.in_conda else str(python_path())
        return f"PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(python)} -P"

    @property
    def in_conda(self) -> bool:
        methods = self.workflow.deployment_settings.deployment_method
        return any(method.name == "CONDA" for method in methods)

    @cached_property
    def forced_by_user(self) -> set[str]:
        return set(self.workflow.dag.forcefiles)

    def _mark_as_due(self, files: list[str]) -> None:
        # A file that is absent is due anyway, and Snakemake then gives the better reason.
        due = set(filter(os.path.exists, files)) - self.forced_by_user
        self.workflow.dag.forcefiles.update(due)
