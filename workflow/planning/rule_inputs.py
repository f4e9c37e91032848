"""What the rules ask of the plans. A target's path names its preset, so there may be several."""

import atexit
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from dtp.records.files import DamagedError, read_json
from dtp.trainer.setting import TEXT, SettingsError
from envs.environment import SetupError, python_path
from workflow.identity import ROOT
from workflow.planning.command import Command
from workflow.planning.experiment import load_preset
from workflow.planning.orders import ORDER, Orders
from workflow.planning.plan import Plan
from workflow.receipts import TIMINGS
from workflow.settings import SETTINGS, checked

#: The kinds of job that each rule runs.
KINDS = {
    "prepare": ("dataset",),
    "search": ("search",),
    "train": ("run",),
    "track": ("tracking", "trained_tracking", "rate_tracking"),
    "bias": ("bias",),
    "time": TIMINGS,
}
_read = cache(read_json)


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End with the message alone: Snakemake would bury it in a traceback."""
    try:
        yield
    except (SettingsError, SetupError, DamagedError, SyntaxError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        sys.exit(2)


def ordered(field: str) -> Callable[[Any], Any]:
    """A function for a rule: this field of its job's order. So a cluster's node plans nothing."""
    return lambda wildcards: _read(Path(ORDER.format(**wildcards), "order.json"))[field]


class RuleInputs:
    @exit_on_user_error()
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.command = Command(workflow)
        # Snakemake reads a value as YAML, which makes "a" of "a #b", and 1.1 of "1.10".
        typed = (word.split("=", 1) for word in self.command.config_words)
        names = [name for name, setting in SETTINGS.items() if setting.values is TEXT]
        texts = {name: text for name, text in typed if name in names and text[:1] not in "'\""}
        self.config_files = [os.path.relpath(path) for path in self.command.config_files]
        self.config = checked({**config, **texts})
        self.root = Path(self.config.get("results", SETTINGS["results"].default)).expanduser()
        if set(str(self.root)) & set("{}<>"):
            raise SettingsError("Snakemake reads { } < > as its own; leave them out of `results`.")
        if any(path.is_file() for path in (self.root, *self.root.parents)):
            raise SettingsError(f"A file is in the way of {self.root}; name another folder.")
        self.preset = self.config.get("preset", SETTINGS["preset"].default)
        load_preset(self.preset)
        self.plans: dict[str, Plan] = {}
        self.asked: dict[tuple[Plan, str], None] = {}  # the outputs of this command

    def plan(self, preset: str) -> Plan:
        if preset not in self.plans:
            if (named := self.config.get("preset", preset)) != preset:
                print(f"Note: the path names the preset {preset}, not {named}.", file=sys.stderr)
            self.plans[preset] = Plan(preset, self.config, self.config_files)
        return self.plans[preset]

    @cached_property
    def orders(self) -> Orders:
        command = self.command
        rules = [rule for rule in KINDS if command.forces_all or rule in command.forced_rules]
        cores = command.cores if command.is_local else None  # on a cluster, jobs share none
        orders = Orders({kind for rule in rules for kind in KINDS[rule]}, cores or 1)
        atexit.register(shutil.rmtree, orders.folder, ignore_errors=True)
        return orders

    @exit_on_user_error()
    def outputs(self, *folders: str) -> list[str]:
        """Every output of the preset that lies in one of these folders."""
        plan = self.plan(self.preset)
        names = (name for name in plan.outputs if plan.sources(name).output.folder in folders)
        return [file for name in names for file in plan.files(name)]

    @exit_on_user_error()
    def of_output(self, wildcards: Any) -> list[str]:
        """The jobs that it waits for, and if it has to be drawn again, a file that is newer."""
        plan, name = self.plan(wildcards.preset), wildcards.get("name", "report")
        if (folder := wildcards.get("folder", "")) != plan.sources(name).output.folder:
            raise SettingsError(f"{name} is not among the {folder}; try {plan.files(name)[0]}.")
        self.asked[plan, name] = None
        jobs = self.orders.place(plan, plan.waits_for(name))
        if not jobs and plan.is_drawn(name):
            return []
        (now := self.orders.folder / "redraw/now").parent.mkdir(parents=True, exist_ok=True)
        now.touch()
        for file in filter(Path.exists, map(Path, plan.files(name))):
            if file.stat().st_mtime > now.stat().st_mtime:
                raise SettingsError(f"{file} is stale, but is dated in the future; delete it.")
        return [*jobs, str(now)]

    @exit_on_user_error()
    def download_command(self, wildcards: Any) -> str:
        plan = self.plan(self.preset)
        jobs = [plan.jobs[key] for key in plan.jobs.keys("dataset", plan.selection.datasets)]
        words = json.dumps([[job.settings for job in jobs], jobs[0].place["resources"]])
        return self.python("data.files.fetch", words)

    def draw_command(self, preset: str, *names: str) -> str:
        plan = json.dumps([preset, self.config, self.config_files])
        return self.python("workflow.draw", plan, *names)

    def python(self, module: str, *arguments: str) -> str:
        """The shell command that runs a module. -P keeps a user's modules from shadowing ours."""
        python = "python" if self.command.uses_conda() else str(python_path())
        words = shlex.join([python, "-P", "-m", module, *arguments])
        return f"PYTHONPATH={shlex.quote(str(ROOT))} {words}"
