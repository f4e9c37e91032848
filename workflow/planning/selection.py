"""Which entries a command is about: the jobs of this machine, and the published records."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from data.own_options import require_files
from dtp.trainer.setting import SettingsError
from workflow.methods import METHODS
from workflow.planning.jobs import Jobs
from workflow.planning.published import published_presets, published_records
from workflow.receipts import Key
from workflow.settings import SETTINGS

#: The settings that act only on one kind of job.
_READS = {
    "search": ("trials", "grid", "search_tasks"),
    "timing": ("timed", "timing_rounds", "timing_seconds"),
    "batch_timing": ("timing_dataset", "timing_batch_sizes"),
    "tracking": ("probes", "probe_dataset", "probe_epochs", "probe_lr"),
    "bias": ("bias_batch_sizes",),
    "rate_tracking": ("rates", "rate_dataset", "rate_seeds"),
}


class Selection:
    def __init__(self, preset: str, jobs: Jobs, cells: Sequence[Jobs] = ()) -> None:
        self._preset, self._jobs, self._config = preset, jobs, jobs.experiment.config
        self.uses_published = bool(self._config.get("published"))
        self._records = published_records(preset) if self.uses_published else {}
        self.datasets = jobs.experiment.selected
        if self.uses_published:
            listed = jobs.experiment.datasets
            have = sorted(filter(self._has, listed), key=lambda name: not listed[name].in_paper)
            self.datasets = self._config.get("datasets", have)
            self.require(self.datasets or ["any dataset"])
        #: The named methods that have no published record on these datasets.
        self._own_methods = [
            method
            for method in self._config.get("methods", [])
            if not any(self._has(name, method=method) for name in self.datasets)
        ]
        if not self._config.get("partial"):
            require_files(jobs.experiment.own_datasets)
        self._refuse_what_does_nothing(cells)

    def require(self, datasets: Sequence[str]) -> None:
        for name in datasets if self.uses_published else ():
            if not self._has(name):
                raise SettingsError(
                    f"Nothing is published for {name} in the preset {self._preset}. Leave out "
                    f"published=true to train it, or see {', '.join(published_presets())} in "
                    "published/."
                )

    def local(self, kind: str, datasets: Sequence[str]) -> list[Key]:
        """Beside published records, only new methods train, for the published seeds and tasks."""
        keys = list(self._jobs.keys(kind, datasets))
        if self.uses_published:
            keys = [k for k in keys if kind in ("run", "search") and k.method in self._own_methods]
            have = {(key.dataset, key.seed, key.positive) for key in self._records}
            if not {"seeds", "positive"} & self._config.keys():
                keys = [k for k in keys if k.kind == "search" or (k.dataset, *k[3:]) in have]
        return keys

    def published(self, kind: str, datasets: Sequence[str]) -> list[Key]:
        # Naming only new methods sets them beside all of ours.
        named = set(self._config.get("methods", [])) - set(self._own_methods)
        asked = datasets if kind == "run" and "positive" in self._config else ()
        tasks = {name: self._jobs.experiment.tasks(name) for name in asked}
        return [
            key
            for key in self._records
            if key.kind == kind
            and key.dataset in datasets
            and (not named or key.method in ("", *named))
            and key.seed <= self._config.get("seeds", key.seed)
            and key.positive in tasks.get(key.dataset, [key.positive])
        ]

    def notes(self) -> list[str]:
        """Where fewer seeds are published than were asked for."""
        asked, said = self._config.get("seeds", 0), []
        for name in self.datasets:
            seeds = {(key.method, key.seed) for key in self.published("run", [name])}
            counts = set(Counter(method for method, _ in seeds).values())
            if counts and min(counts) < asked:
                have = " to ".join(map(str, sorted({min(counts), max(counts)})))
                label = self._jobs.experiment.datasets[name].label
                said.append(f"Of the {asked} seeds asked for, {label} has {have} published.")
        return said

    def _refuse_what_does_nothing(self, cells: Sequence[Jobs]) -> None:
        runs = self.local("run", self.datasets)
        for method in set(self._own_methods) - {key.method for key in runs}:
            raise SettingsError(
                f"The method {method} is only for {' and '.join(METHODS[method].only)}, and "
                "so for none of the chosen datasets. Change `methods` or `datasets`."
            )
        experiment, sweep = self._jobs.experiment, self._config.get("sweep", {})
        if both := sweep.keys() & self._config.keys():
            raise SettingsError(f"{min(both)} is both given and swept. Leave out one or the other.")
        taken = [
            jobs.experiment.training(dataset, method, 1)
            for jobs in (self._jobs, *cells)
            for dataset, method in {(key.dataset, key.method) for key in runs}
        ]
        options = {option for dataset in experiment.datasets.values() for option in dataset.options}
        unread = options.difference(*(experiment.datasets[name].options for name in self.datasets))
        has_backbone = "imagenet" in self.datasets or any(
            experiment.of(name)["backbone"] for name in self.datasets
        )
        if not any(experiment.datasets[name].classes for name in self.datasets):
            unread.add("positive")
        # Asked for by its path, a figure about one dataset is made even if that is not selected.
        homes = [experiment.general[f"{use}_dataset"] for use in ("probe", "rate", "timing")]
        swept = [(key, value) for key in sweep for value in sweep[key]]
        for key, value in [*self._config.items(), *swept]:
            affects, kinds = SETTINGS[key].affects, [k for k in _READS if key in _READS[k]]
            if self.uses_published and not runs and affects in ("training", "data", "jobs"):
                why = "With published=true nothing is trained"
            elif affects == "training" and not any(each.get(key) == value for each in taken):
                why = "None of the chosen methods takes it with these settings"
            elif key in unread:
                why = "None of the chosen datasets takes it"
            elif key == "image_size" and not has_backbone:
                why = "There is no backbone"
            elif key == "positive" and not (runs or self.published("run", self.datasets)):
                why = "Nothing is published for these classes"
            elif key == "backbone" and experiment.general["smoke"] and not Path(value).exists():
                why = "The smoke data download no model"
            elif value and kinds and not any(self.local(k, self.datasets + homes) for k in kinds):
                why = f"These settings and methods call for no {kinds[0].replace('_', ' ')}"
            else:
                continue
            raise SettingsError(f"{why}, so {key} would have no effect. Leave it out.")

    def _has(self, dataset: str, method: str = "") -> bool:
        return any(key.dataset == dataset and method in ("", key.method) for key in self._records)
