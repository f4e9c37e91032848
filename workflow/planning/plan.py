"""A preset's tables and figures, and what each is made from."""

import os
import tempfile
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from dtp.files import write_json
from figures import OUTPUTS, SUFFIXES, Output
from workflow.identity import ROOT, code_hash, digest
from workflow.methods import METHODS
from workflow.planning.errors import SettingsError, known
from workflow.planning.freshness import Freshness
from workflow.planning.jobs import Jobs, Key
from workflow.planning.published import PUBLISHED
from workflow.planning.selection import Selection

# They say where the work is done, and change no output.
_UNSHOWN = ("preset", "device", "processes", "jobs_per_gpu", "partial", "own_datasets")
_ALWAYS_MADE = ("runs", "tpr_at_fpr", "timing", "datasets", "claims")


class Plan:
    def __init__(self, preset: str, config: Mapping[str, Any], config_files: list[str]) -> None:
        self.preset, self.config, self._config_files = preset, config, config_files
        self.jobs = Jobs(preset, config)
        self.selection = Selection(preset, self.jobs, config)
        self.freshness = Freshness(self.jobs)
        self.asked: set[Key] = set()  # by the outputs that this command wants
        self.due: set[Key] = set()
        self._inputs: dict[str, list[str]] = {}

    @cached_property
    def outputs(self) -> list[str]:
        """The names of all that the default target makes: those that have something to show."""
        names = []
        for name, output in OUTPUTS.items():
            if output.per_dataset:
                names += [f"{name}_{dataset}" for dataset in self.selection.datasets]
            elif output.publishable or not self.selection.uses_published:
                local, published = self._entries(output, self.selection.datasets)
                if local or published or not output.needs or name in _ALWAYS_MADE:
                    names.append(name)
        return names

    def stem(self, name: str) -> Path:
        return self.jobs.folder / self._output(name)[0].folder / name

    def files(self, name: str) -> list[str]:
        return [f"{self.stem(name)}.{suffix}" for suffix in SUFFIXES[self._output(name)[0].folder]]

    def inputs(self, name: str, acting: bool) -> list[str]:
        """The output's order, then the files that it waits for. Only `acting` changes any file."""
        if name not in self._inputs:
            output, datasets = self._output(name)
            local, published = self._entries(output, datasets)
            order = self._order(name, output, datasets, local, published)
            self.asked.update(local)
            if self.config.get("partial"):
                order["finished"] = [self.freshness.stands(key) for key in local]
                due, waits = set(), []
            else:
                due, waits = self.freshness.to_run(local), [self.jobs[k].receipt for k in local]
            for key in due - self.due if acting else ():
                Path(self.jobs[key].receipt).unlink(missing_ok=True)
            self.due |= due
            waits += [file for other in order["outputs"] for file in self.files(other)]
            self._inputs[name] = [str(self._hand_over(name, order, bool(due), acting)), *waits]
        return self._inputs[name]

    def where_to_look(self) -> str:
        """For a command that made the report. Any other has named its own paths."""
        return f"Open {self.files('report')[0]}" if "report" in self._inputs else ""

    def _hand_over(self, name: str, order: dict[str, Any], has_work: bool, acting: bool) -> Path:
        """Write the order, newer than the output exactly if that has to be made again.

        Snakemake ignores a missing input while the output exists, so this is what makes it act.
        """
        path = self.jobs.folder / "orders" / f"{name}.{digest(order)}.json"
        last_made = path.with_name(f"{name}.made")
        is_made = last_made.exists() and last_made.read_text(encoding="utf-8") == path.name
        if is_made and path.exists() and not has_work:
            return path
        path = path if acting else Path(self._scratch.name, path.name)
        write_json(path, {**order, "issued": time.time_ns()})  # Snakemake also compares contents
        return path

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="dtp-dry-run-")

    def _output(self, name: str) -> tuple[Output, list[str]]:
        """What the name stands for, and the datasets that it is about."""
        listed = self.jobs.settings.datasets
        names = {key: (output, None) for key, output in OUTPUTS.items() if not output.per_dataset}
        each = {f"{k}_{d}": (o, d) for k, o in OUTPUTS.items() if o.per_dataset for d in listed}
        output, dataset = (names | each)[known(name, names | each, "table or figure")]
        if self.selection.uses_published and not output.publishable:
            raise SettingsError(f"{name} needs data that we may not pass on; train it yourself.")
        if dataset:
            self.selection.require([dataset])
            return output, [dataset]
        chosen, general = self.selection.datasets, self.jobs.settings.general
        if any(self._entries(output, chosen)) or output.folder != "figures":
            return output, chosen
        # Asked for by its path, a figure about one dataset is made even if that is not selected.
        home = general["timing_dataset" if "batch_timing" in output.needs else "probe_dataset"]
        return output, list(output.datasets[:1]) or [home]

    def _entries(self, output: Output, datasets: list[str]) -> tuple[list[Key], list[Key]]:
        datasets = [name for name in datasets if not output.datasets or name in output.datasets]
        local, published = (
            [
                key
                for kind in output.needs
                for key in source(kind, datasets)
                if not output.methods or key.method in output.methods
            ]
            for source in (self.selection.local, self.selection.published)
        )
        return local, published

    def _order(
        self, name: str, output: Output, datasets: list[str], local: list[Key], published: list[Key]
    ) -> dict[str, Any]:
        """All that `workflow.draw` needs. Whatever could change the output is in it."""
        is_report, manifest = not output.folder, self.selection.manifest
        listed, used = self.jobs.settings.datasets, {key.method for key in (*local, *published)}
        compared = is_report and not self.selection.uses_published
        templates = sorted((ROOT / "figures").rglob("*.*")) if is_report else []
        return {
            "module": output.module,
            "stem": str(self.stem(name)),
            "code": code_hash("workflow.draw", output.module),
            "templates": digest([t.read_text("utf-8") for t in templates if ".py" not in t.suffix]),
            "preset": self.preset,
            "root": str(self.jobs.root),
            "smoke": self.jobs.settings.general.get("smoke", False),
            "config": self._config_words(),
            "methods": {
                key: {"label": method.label, "style": style, "target": method.target}
                for style, (key, method) in enumerate(METHODS.items())
                if key in used
            },
            "datasets": {
                key: {"label": listed[key].label, "in_paper": listed[key].in_paper}
                for key in datasets
            },
            "sequence": datasets,  # a hash ignores the order of a mapping's keys
            "local": [{**key._asdict(), "receipt": self.jobs[key].receipt} for key in local],
            "published_folder": os.path.relpath(PUBLISHED / self.preset),
            "published": [manifest[key] for key in published],
            "reference": [e for key, e in manifest.items() if compared and key.kind == "run"],
            "outputs": {o: str(self.stem(o)) for o in self.outputs if is_report and o != name},
        }

    def _config_words(self) -> list[str]:
        def word(value: Any) -> str:
            text = ",".join(value) if isinstance(value, list) else str(value)
            return text.lower() if isinstance(value, bool) else text

        words = [f"{k}={word(v)}" for k, v in sorted(self.config.items()) if k not in _UNSHOWN]
        own = self._config_files if "own_datasets" in self.config else []
        return [*words, "--configfile", *own] if own else words
