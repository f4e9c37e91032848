"""Two ways to run the workflow: in the test's own process, and by Snakemake in a copy."""

import csv
import json
import math
import os
import re
import shutil
import subprocess
import sys
from importlib import invalidate_caches
from pathlib import Path
from types import SimpleNamespace

from data import DATASETS, Dataset
from dtp.records.files import read_json
from dtp.trainer.setting import Setting, number
from workflow import identity
from workflow.accept import accept
from workflow.draw import draw
from workflow.identity import ROOT
from workflow.job import attempt
from workflow.methods import METHODS, Method
from workflow.planning import hooks
from workflow.planning.rule_inputs import RuleInputs
from workflow.receipts import Job, read_receipt
from workflow.settings import SETTINGS

PARTS = ["baselines", "data", "dtp", "envs", "figures", "profiles", "workflow"]

# It needs no framework, so its jobs take a moment.
BRIGHTNESS = """
import numpy as np

def score(folder, settings):
    inputs = np.load(folder / "test_inputs.npy")
    noise = np.random.default_rng(settings["seed"]).normal(size=len(inputs))
    return inputs.reshape(len(inputs), -1).mean(axis=1) + settings["noise"] * noise
"""


# It counts its starts in the file `starts`. It fails while there are fewer than `fail` says, and
# meets Ctrl-C if there is a file `stop`.
COUNTING = BRIGHTNESS.replace(
    "    inputs =",
    """    import os
    with open("starts", "a") as starts:
        starts.write("x")
    if os.path.exists("stop"):
        os.remove("stop")
        raise KeyboardInterrupt
    if os.path.exists("fail") and os.path.getsize("starts") <= os.path.getsize("fail"):
        raise RuntimeError("not yet")
    inputs =""",
)


class Folder:
    def records(self, root="results", kind="run"):
        """The metadata of each finished record of this kind, by its folder."""
        paths = (self.folder / root).glob("records/*/run.json")
        found = {path.parent: json.loads(path.read_text()) for path in paths}
        return {folder: facts for folder, facts in found.items() if facts["kind"] == kind}

    def table(self, path):
        with (self.folder / path).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def starts(self):
        return (self.folder / "starts").stat().st_size

    def edit(self, path, old, new):
        text = (self.folder / path).read_text()
        assert old in text
        (self.folder / path).write_text(text.replace(old, new, 1))


class Project(Folder):
    """A user's folder. Its commands plan, train and draw in this process, without Snakemake.

    A file under its `code/` counts as a module of the project, or takes the place of one.
    """

    def __init__(self, folder, monkeypatch):
        self.folder, self._patch, self._modules = folder, monkeypatch, []
        (folder / "code").mkdir(parents=True)
        monkeypatch.chdir(folder)
        monkeypatch.syspath_prepend(folder / "code")
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        monkeypatch.setenv("DTP_DATA", "")
        monkeypatch.setenv("DTP_PYTHON", sys.executable)
        monkeypatch.setitem(SETTINGS, "noise", Setting(number("a number", math.isfinite)))
        source_file = identity.source_file

        def overlaid(module, user_folder=None):
            own = source_file.__wrapped__(module, user_folder or folder / "code")
            return own if own or user_folder else source_file(module)

        def unless_edited(cached):
            def read(path, *more):
                return (cached if path.is_relative_to(ROOT) else cached.__wrapped__)(path, *more)

            return read

        monkeypatch.setattr(identity, "source_file", overlaid)
        for name in "_content", "_parsed":
            monkeypatch.setattr(identity, name, unless_edited(getattr(identity, name)))

    def add_method(self, name, source=BRIGHTNESS):
        self.add_module(name, source)
        self._patch.setitem(METHODS, name, Method(name, name, {"noise": 9.0}, "none"))

    def add_dataset(self, name, source):
        self.add_module(name, source)
        self._patch.setitem(DATASETS, name, Dataset(name, name, 100, 1))

    def add_module(self, name, source):
        (self.folder / "code" / f"{name}.py").write_text(source)
        self._modules.append(name)

    def edit_ours(self, path, old="\nfrom ", new="\nimport os\nfrom "):
        """It changes what is hashed, and not what runs."""
        beside = (ROOT / path).parent.glob("*.*")  # C is hashed with the modules beside it
        for file in [ROOT / path] if path.endswith(".py") else beside:
            copy = self.folder / "code" / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        self.edit(f"code/{path}", old, new)

    def forget_code(self):
        identity.code_hash.cache_clear()
        identity.user_code_hash.cache_clear()
        read_receipt.cache_clear()
        invalidate_caches()
        for name in self._modules:
            sys.modules.pop(name, None)

    def plan(self, *paths, force=(), cores=1, local=True, **config):
        """What Snakemake would be told, and the outputs that it would then draw."""
        self.forget_code()
        workflow = SimpleNamespace(
            config_settings=SimpleNamespace(config_args=[]),
            dag_settings=SimpleNamespace(forceall=False, forcerun=force),
            resource_settings=SimpleNamespace(cores=cores),
            deployment_settings=SimpleNamespace(deployment_method=[]),
            scheduler=SimpleNamespace(job_rate_limiter=None),
            configfiles=[],
            local_exec=local,
            executor_plugin=None,
            touch=False,
        )
        inputs, stale = RuleInputs(workflow, config), []
        for path in map(Path, paths):
            wildcards = _Wildcards(preset=path.parts[-3], folder=path.parts[-2], name=path.stem)
            if inputs.of_output(wildcards):
                stale.append((inputs.plan(wildcards.preset), path.stem))
        ordered = [SimpleNamespace(output=list(inputs.orders.groups))]
        workflow.dag = SimpleNamespace(needrun_jobs=lambda exclude_finished: ordered)
        return inputs, stale

    def due(self, *paths, **config):
        """The runs that a command would start, as "dataset method seed"."""
        return _runs(self.plan(*paths, **config)[0])

    def run(self, *paths, **config):
        """Run the command, and return the runs that it started."""
        inputs, stale = self.plan(*paths, **config)
        hooks.start(inputs)
        for order in orders_of(inputs):
            attempt([*map(Job.from_dict, order["jobs"])], 1, "log")
        for plan, name in stale:
            draw(plan, name)
        return _runs(inputs)

    def touch(self, *paths, **config):
        orders = orders_of(self.plan(*paths, **config)[0])
        accept([Job.from_dict(job) for order in orders for job in order["jobs"]])


class _Wildcards(dict):
    __getattr__ = dict.__getitem__


def orders_of(inputs):
    return [read_json(Path(file).with_name("order.json")) for file in inputs.orders.groups]


def _runs(inputs):
    keys = [job.key for group in inputs.orders.groups.values() for job in group]
    return [f"{key.dataset} {key.method} {key.seed}" for key in keys if key.kind == "run"]


class Checkout(Folder):
    """A copy of the project, in which the real Snakemake runs."""

    def __init__(self, folder):
        self.folder = folder
        for part in PARTS:
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pyc*"))
        shutil.copy(ROOT / "Snakefile", folder)
        self.environment = {**os.environ, "DTP_PYTHON": sys.executable, "DTP_DATA": ""}
        self.environment.pop("PYTHONPATH", None)

    def add_method(self, name, source=BRIGHTNESS):
        (self.folder / "baselines" / f"{name}.py").write_text(source)
        line = f'"{name}": Method("{name}", "baselines.{name}", {{"noise": 9.0}}, "none"),'
        self.edit("workflow/methods/__init__.py", "METHODS = {", f"METHODS = {{{line}")

    def add_dataset(self, name, source):
        (self.folder / "data" / f"{name}.py").write_text(source)
        line = f'"{name}": Dataset("{name}", "data.{name}", 100, 1),'
        self.edit("data/__init__.py", "DATASETS = {", f"DATASETS = {{{line}")

    def start(self, *arguments, **config):
        words = [f"{key}={value}" for key, value in config.items()]
        command = [sys.executable, "-m", "snakemake", "--cores", "2", *arguments]
        return subprocess.Popen(
            [*command, "--config", *words] if words else command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def snakemake(self, *arguments, status=0, **config):
        process = self.start(*arguments, **config)
        said = process.communicate()[0]
        assert process.returncode == status, said
        return said

    def python(self, *arguments):
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


def runs_in(said):
    """The runs that a command started, in their order, as "dataset method seed"."""
    groups = re.findall(r"run: (\S+), (\S+), seed (.*)", said)
    return [
        f"{data} {method} {seed}" for data, method, seeds in groups for seed in seeds.split(", ")
    ]
