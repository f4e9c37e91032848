"""A preset's tables and figures, and what each is drawn from."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from dtp.records.files import checksum
from dtp.trainer.setting import SettingsError, known
from figures import OUTPUTS, SUFFIXES, Output
from workflow.identity import ROOT, code_hash, digest
from workflow.methods import METHODS
from workflow.planning.jobs import Jobs
from workflow.planning.published import BUNDLED, published_presets, published_records
from workflow.planning.selection import Selection
from workflow.receipts import Job, Key, read_receipt

_ALWAYS_MADE = ("runs", "tpr_at_fpr", "timing", "datasets", "claims", "report")
# They say where the work is done, and change no output.
_UNSHOWN = ("preset", "device", "processes", "jobs_per_gpu", "stack", "partial")


@dataclass(frozen=True)
class Sources:
    output: Output
    datasets: list[str]
    local: Sequence[tuple[Job, dict[str, Any]]]  # each with its cell of a sweep, or an empty one
    published: list[Key]


class Plan:
    def __init__(self, preset: str, config: Mapping[str, Any], config_files: list[str]) -> None:
        self.preset, self.config, self.config_files = preset, config, config_files
        self.jobs = Jobs(preset, config)
        self.folder = Path(self.jobs.place["results"], preset)
        sweep = config.get("sweep", {})
        cells = [dict(zip(sweep, v, strict=True)) for v in itertools.product(*sweep.values())]
        self.cells = [(cell, Jobs(preset, {**config, **cell})) for cell in cells if cell]
        self.selection = Selection(preset, self.jobs, [jobs for _, jobs in self.cells])
        self.sources = cache(self._sources_of)

    @cached_property
    def run_count(self) -> int:
        return len(self.selection.local("run", self.selection.datasets)) * (1 + len(self.cells))

    @cached_property
    def outputs(self) -> list[str]:
        """The names of all that the default target makes: those that have something to show."""
        curves = () if self.selection.uses_published else ("roc", "learning")
        names, always = [], (*_ALWAYS_MADE, *curves)
        for name, output in OUTPUTS.items():
            lacks_scores = name == "top_negatives" and self.preset in BUNDLED
            if (output.publishable and not lacks_scores) or not self.selection.uses_published:
                each = {f"{name}_{dataset}": [dataset] for dataset in self.selection.datasets}
                chosen = each if output.per_dataset else {name: self.selection.datasets}
                for file, datasets in chosen.items():
                    found = self._sources(output, datasets)
                    if found.local or found.published or not output.needs or name in always:
                        names.append(file)
        return names

    def _sources_of(self, name: str) -> Sources:
        listed, general = self.jobs.experiment.datasets, self.jobs.experiment.general
        names = {key: (output, None) for key, output in OUTPUTS.items() if not output.per_dataset}
        each = {f"{k}_{d}": (o, d) for k, o in OUTPUTS.items() if o.per_dataset for d in listed}
        output, dataset = (names | each)[known(name, names | each, "table or figure")]
        if self.selection.uses_published and not output.publishable:
            raise SettingsError(f"{name} needs data that we may not pass on; train it yourself.")
        self.selection.require([dataset] if dataset else [])
        found = self._sources(output, [dataset] if dataset else self.selection.datasets)
        if dataset or found.local or found.published or output.folder != "figures":
            return found
        # Asked for by its path, a figure about one dataset is made even if that is not selected.
        homes = {"batch_timing": "timing_dataset", "rate_tracking": "rate_dataset"}
        home = general[next((homes[k] for k in output.needs if k in homes), "probe_dataset")]
        return self._sources(output, list(output.datasets[:1]) or [home])

    def stem(self, name: str) -> Path:
        return self.folder / self.sources(name).output.folder / name

    def files(self, name: str) -> list[str]:
        stem = self.stem(name)
        return [f"{stem}.{suffix}" for suffix in SUFFIXES[self.sources(name).output.folder]]

    def waits_for(self, name: str) -> list[Job]:
        return [] if self.config.get("partial") else [job for job, _ in self.sources(name).local]

    def stamp(self, name: str) -> Path:
        """It holds `drawn_from`, as that was when the output was drawn."""
        return self.folder / "drawn" / name

    def is_drawn(self, name: str) -> bool:
        stamp = self.stamp(name)
        is_there = stamp.is_file() and all(Path(file).is_file() for file in self.files(name))
        return is_there and stamp.read_bytes() == self.drawn_from(name).encode()

    def drawn_from(self, name: str) -> str:
        """A hash of whatever could change the output, and the records that it uses."""
        found, is_report = self.sources(name), name == "report"
        modules = [o.module for o in OUTPUTS.values() if is_report or o is found.output]
        ours = [published_records(self.preset)[key] for key in found.published]
        if is_report:  # it sets its answer beside all that is published
            ours = [r for preset in published_presets() for r in published_records(preset).values()]
        local, experiment = [read_receipt(job) for job, _ in found.local], self.jobs.experiment
        basis = [
            [code_hash("workflow.draw", *modules), _templates()],
            repr([OUTPUTS, METHODS, experiment.datasets, experiment.preset]),
            [self.config_words(), self.config.get("partial"), found.datasets, found.published],
            [job.key for job, _ in found.local],
            [(receipt.fingerprint, receipt.other_code) for receipt in (*local, *ours)],
        ]
        return "\n".join([digest(basis), *(each.record.name for each in local if each.record)])

    def config_words(self) -> list[str]:
        """What to give after `--config` to draw the same outputs from their paths."""

        def word(value: Any) -> str:
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            return text.lower() if isinstance(value, bool) else text

        shown = {key: value for key, value in sorted(self.config.items()) if key not in _UNSHOWN}
        words = [f"{key}={word(v)}" for key, v in shown.items() if not isinstance(v, dict)]
        return [*words, "--configfile", *self.config_files] if len(words) < len(shown) else words

    def _sources(self, output: Output, datasets: list[str]) -> Sources:
        chosen = [name for name in datasets if not output.datasets or name in output.datasets]
        local = [key for kind in output.needs for key in self.selection.local(kind, chosen)]
        published = [key for kind in output.needs for key in self.selection.published(kind, chosen)]
        if output.methods:
            local = [key for key in local if key.method in output.methods]
            published = [key for key in published if key.method in output.methods]
        runs = self.selection.local("run", chosen) if "sweep" in output.needs else []
        swept = [(jobs[key], cell) for cell, jobs in self.cells for key in runs]
        return Sources(output, datasets, [*((self.jobs[k], {}) for k in local), *swept], published)


@cache
def _templates() -> list[str]:
    """The checksums of all under figures/ that is not code."""
    paths = sorted((ROOT / "figures").rglob("*.*"))
    return [checksum(path) for path in paths if ".py" not in path.suffix]
