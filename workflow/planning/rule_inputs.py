"""What the rules ask of the plans. A target's path names its preset, so there may be several."""

import atexit
import json
import math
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
from workflow.planning.orders import FOLDER, ORDER, Orders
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
DRAWING = FOLDER + "/{command}/drawing.{number}"
WORTH_A_PROCESS = 6  # outputs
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
        self.drawings: list[tuple[list[str], list[str]]] = []  # the inputs and outputs of each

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
        forced = {kind for rule in rules for kind in KINDS[rule]}
        orders = Orders(forced, command.cores or 1, command.is_local)
        atexit.register(shutil.rmtree, orders.folder, ignore_errors=True)
        return orders

    @exit_on_user_error()
    def outputs(self, *folders: str) -> list[str]:
        """Every output of the preset that lies in one of these folders.

        Loading the libraries takes longer than drawing, so the rule `draw` makes those that are
        stale in a few processes, once the jobs have ended.
        """
        plan, files, stale = self.plan(self.preset), [], {}
        for name in (n for n in plan.outputs if plan.sources(n).output.folder in folders):
            if self.command.executor and (jobs := self._jobs_before(plan, name)) is not None:
                stale[name] = jobs
            else:
                files += plan.files(name)
        waited = sorted(set[str]().union(*stale.values()))
        # The report holds all the others, so it is as much work as they are.
        shares = [["report"]] if stale.pop("report", None) is not None else []
        count = min(max(1, self.orders.cores - 1), math.ceil(len(stale) / WORTH_A_PROCESS))
        for names in shares + [list(stale)[first::count] for first in range(count)]:
            files.append(DRAWING.format(command=self.orders.folder.name, number=len(self.drawings)))
            self.drawings.append((waited, names))
        return files

    @exit_on_user_error()
    def of_output(self, wildcards: Any) -> list[str]:
        """The jobs that it waits for, and if it has to be drawn again, a file that is newer."""
        plan, name = self.plan(wildcards.preset), wildcards.get("name", "report")
        if (folder := wildcards.get("folder", "")) != plan.sources(name).output.folder:
            raise SettingsError(f"{name} is not among the {folder}; try {plan.files(name)[0]}.")
        if (jobs := self._jobs_before(plan, name)) is None:
            return []
        (now := self.orders.folder / "redraw/now").parent.mkdir(parents=True, exist_ok=True)
        now.touch()
        for file in filter(Path.exists, map(Path, plan.files(name))):
            if file.stat().st_mtime > now.stat().st_mtime:
                raise SettingsError(f"{file} is stale, but is dated in the future; delete it.")
        return [*jobs, str(now)]

    def _jobs_before(self, plan: Plan, name: str) -> list[str] | None:
        """The jobs that are due before it is drawn, or None if it is up to date."""
        self.asked[plan, name] = None
        jobs = self.orders.place(plan, plan.waits_for(name))
        return None if not jobs and plan.is_drawn(name) else jobs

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
