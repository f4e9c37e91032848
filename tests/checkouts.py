"""A copy of the project that a test may edit and run."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

from workflow.identity import ROOT

PARTS = ["baselines", "data", "dtp", "envs", "figures", "profiles", "workflow"]

# It needs no framework, so its jobs take a moment.
BRIGHTNESS = """
import numpy as np

def score(folder, settings):
    inputs = np.load(folder / "test_inputs.npy")
    noise = np.random.default_rng(settings["seed"]).normal(size=len(inputs))
    return inputs.reshape(len(inputs), -1).mean(axis=1) + settings["noise"] * noise
"""


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        for part in PARTS:
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pyc*"))
        shutil.copy(ROOT / "Snakefile", folder)
        self.environment = {**os.environ, "DTP_PYTHON": sys.executable, "DTP_DATA": ""}
        self.environment.pop("PYTHONPATH", None)

    def edit(self, path, old, new):
        text = (self.folder / path).read_text()
        assert old in text
        (self.folder / path).write_text(text.replace(old, new, 1))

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

    def records(self, root="results"):
        """The facts of each finished run, by its folder."""
        found = {
            path.parent: json.loads(path.read_text())
            for path in (self.folder / root).glob("records/*/run.json")
        }
        return {folder: facts for folder, facts in found.items() if facts["kind"] == "run"}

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

    def table(self, path):
        with (self.folder / path).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


def runs_in(said):
    """The runs that a command started, in their order, as "dataset method seed"."""
    return [" ".join(run) for run in re.findall(r"run: (\S+), (\S+), seed (\d+)", said)]
