"""Which entries a command is about: the jobs of this machine, and the published records."""

from collections.abc import Mapping, Sequence
from typing import Any

from workflow.planning.errors import SettingsError
from workflow.planning.jobs import Jobs, Key
from workflow.planning.published import published_presets, read_manifest

_SELECTING = {
    *("preset", "datasets", "methods", "seeds", "published", "partial", "results", "resources"),
    *("device", "processes", "jobs_per_gpu"),
}


class Selection:
    def __init__(self, preset: str, jobs: Jobs, config: Mapping[str, Any]) -> None:
        self._jobs, self._config = jobs, config
        self.manifest = read_manifest(preset)
        self.uses_published = bool(config.get("published"))
        if not self.uses_published:
            jobs.settings.check_methods()
            self.datasets = jobs.settings.selected_datasets()
            return
        if not self.manifest:
            raise SettingsError(
                f"Nothing is published for the preset {preset}. Leave out published=true to train "
                f"it, or choose from: {', '.join(published_presets())}."
            )
        listed = jobs.settings.datasets
        have = [name for name in listed if self._has(dataset=name)]
        have.sort(key=lambda name: not listed[name].in_paper)
        self.datasets = config.get("datasets", have)
        self.require(self.datasets)
        # A method that has no published record on these datasets is trained; no other is.
        self._own_methods = [
            method
            for method in config.get("methods", [])
            if not any(self._has(dataset=name, method=method) for name in self.datasets)
        ]
        if (idle := sorted(config.keys() - _SELECTING)) and not self._own_methods:
            raise SettingsError(
                f"With published=true nothing is trained, so {', '.join(idle)} would have no "
                "effect. Leave out one or the other."
            )

    def require(self, datasets: Sequence[str]) -> None:
        for name in datasets if self.uses_published else ():
            if not self._has(dataset=name):
                have = ", ".join(sorted({key.dataset for key in self.manifest}))
                raise SettingsError(
                    f"Nothing is published for {name} in this preset, only for {have}. "
                    "Leave out published=true to train it."
                )

    def local(self, kind: str, datasets: Sequence[str]) -> list[Key]:
        keys = self._jobs.keys(kind, datasets)
        if not self.uses_published:
            return list(keys)
        return [
            key
            for key in keys
            if kind in ("run", "search")
            and key.method in self._own_methods
            and ("seeds" in self._config or self._has(dataset=key.dataset, seed=key.seed))
        ]

    def published(self, kind: str, datasets: Sequence[str]) -> list[Key]:
        if not self.uses_published:
            return []
        # Naming only new methods sets them beside all of ours.
        named = set(self._config.get("methods", [])) - set(self._own_methods)
        return [
            key
            for key in self.manifest
            if key.kind == kind
            and key.dataset in datasets
            and (not named or key.method in ("", *named))
            and key.seed <= self._config.get("seeds", key.seed)
        ]

    def _has(self, **parts: Any) -> bool:
        return any(parts.items() <= key._asdict().items() for key in self.manifest)
