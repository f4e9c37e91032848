"""Which entries a command is about: the jobs of this machine, and the published records."""

from collections.abc import Sequence
from typing import Any

from dtp.trainer.setting import SettingsError
from workflow.methods import METHODS
from workflow.planning.experiment import Experiment
from workflow.planning.jobs import Jobs
from workflow.planning.published import published_presets, published_records
from workflow.receipts import Key
from workflow.settings import SETTINGS


class Selection:
    def __init__(self, preset: str, jobs: Jobs) -> None:
        self._preset, self._jobs, self._config = preset, jobs, jobs.experiment.config
        self.uses_published = bool(self._config.get("published"))
        self._records = published_records(preset) if self.uses_published else {}
        self.datasets = jobs.experiment.selected
        if self.uses_published:
            if not self._records:
                raise SettingsError(
                    f"Nothing is published for the preset {preset}. Leave out published=true to "
                    f"train it, or choose from: {', '.join(published_presets())}."
                )
            listed = jobs.experiment.datasets
            have = sorted(filter(self._has, listed), key=lambda name: not listed[name].in_paper)
            self.datasets = self._config.get("datasets", have)
            self.require(self.datasets)
        #: The named methods that have no published record on these datasets.
        self._own_methods = [
            method
            for method in self._config.get("methods", [])
            if not any(self._has(name, method=method) for name in self.datasets)
        ]
        self._refuse_what_does_nothing()

    def require(self, datasets: Sequence[str]) -> None:
        for name in datasets if self.uses_published else ():
            if not self._has(name):
                have = ", ".join(sorted({key.dataset for key in self._records}))
                raise SettingsError(
                    f"Nothing is published for {name} in this preset, only for {have}. "
                    "Leave out published=true to train it."
                )

    def local(self, kind: str, datasets: Sequence[str]) -> list[Key]:
        return [
            key
            for key in self._jobs.keys(kind, datasets)
            if not self.uses_published
            or (
                kind in ("run", "search")
                and key.method in self._own_methods
                and ("seeds" in self._config or self._has(key.dataset, seed=key.seed))
            )
        ]

    def published(self, kind: str, datasets: Sequence[str]) -> list[Key]:
        # Naming only new methods sets them beside all of ours.
        named = set(self._config.get("methods", [])) - set(self._own_methods)
        return [
            key
            for key in self._records
            if key.kind == kind
            and key.dataset in datasets
            and (not named or key.method in ("", *named))
            and key.seed <= self._config.get("seeds", key.seed)
        ]

    def notes(self) -> list[str]:
        """Where fewer seeds are published than were asked for."""
        asked, said = self._config.get("seeds", 0), []
        for name in self.datasets:
            keys = self.published("run", [name])
            counts = {sum(key.method == other.method for other in keys) for key in keys}
            if counts and min(counts) < asked:
                have = " to ".join(map(str, sorted({min(counts), max(counts)})))
                label = self._jobs.experiment.datasets[name].label
                said.append(f"Of the {asked} seeds asked for, {label} has {have} published.")
        return said

    def _refuse_what_does_nothing(self) -> None:
        runs = self.local("run", self.datasets)
        for method in set(self._own_methods) - {key.method for key in runs}:
            raise SettingsError(
                f"The method {method} is only for {' and '.join(METHODS[method].only)}, and "
                "so for none of the chosen datasets. Change `methods` or `datasets`."
            )
        swept = {key: values[0] for key, values in self._config.get("sweep", {}).items()}
        if both := swept.keys() & self._config.keys():
            raise SettingsError(f"{min(both)} is both given and swept. Leave out one or the other.")
        training = Experiment(self._preset, {**self._config, **swept}).training
        listed = self._jobs.experiment.datasets
        taken = [training(key.dataset, key.method, 1) for key in runs if key.seed == 1]
        for key, value in {**self._config, **swept}.items():
            affects = SETTINGS[key].affects
            if (
                self.uses_published
                and not runs
                and affects not in ("selection", "place", "drawing")
            ):
                why = "With published=true nothing is trained"
            elif affects == "training" and not any(each.get(key) == value for each in taken):
                why = "None of the chosen methods takes it"
            elif key == "positive" and not any(key in listed[d].options for d in self.datasets):
                why = "None of the chosen datasets has numbered classes"
            else:
                continue
            raise SettingsError(f"{why}, so {key} would have no effect. Leave it out.")

    def _has(self, dataset: str, **parts: Any) -> bool:
        return any(
            key.dataset == dataset and parts.items() <= key._asdict().items()
            for key in self._records
        )
