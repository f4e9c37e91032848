"""The jobs of a preset."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workflow.identity import code_hash, digest, measuring_code
from workflow.planning.settings import Settings
from workflow.receipts import Job
from workflow.supplied import fingerprint

TRACKED = ("deeptoppush", "patmat_np")  # Algorithms 2 and 1
# They don't change the time of a method's own step, so presets share timings.
_UNTIMED = ("epochs", "lr", "warm_up")


class Key(NamedTuple):
    kind: str
    dataset: str
    method: str = ""
    seed: int = 0


class Jobs:
    def __init__(self, preset: str, config: Mapping[str, Any]) -> None:
        self.settings = Settings(preset, config)
        self.root = Path(config.get("results", "results")).expanduser()
        self.folder = self.root / preset
        self._place = {
            "records": str(self.root / "records"),
            "resources": str(Path(config.get("resources", "resources")).expanduser()),
            "device": config.get("device", "auto"),
            "processes": config.get("processes", 1),
            "jobs_per_gpu": config.get("jobs_per_gpu", 4),
        }
        self._jobs: dict[Key, Job] = {}

    def __getitem__(self, key: Key) -> Job:
        if key not in self._jobs:
            self._jobs[key] = self._build(key)
        return self._jobs[key]

    def keys(self, kind: str, datasets: Sequence[str]) -> Iterator[Key]:
        """The jobs of one kind that these datasets call for."""
        for dataset in datasets:
            given = self.settings.of(dataset)
            if kind == "dataset":
                yield Key(kind, dataset)
            probed = given["probes"] and dataset == given["probe_dataset"]
            for method in self.settings.methods(dataset):
                timed = given["timed"] and "epochs" in self.settings.training(dataset, method, 1)
                wanted = {
                    "timing": timed,
                    "batch_timing": timed and dataset == given["timing_dataset"],
                    "tracking": probed and method in TRACKED,
                    "bias": probed and method == TRACKED[0],
                    "search": self.settings.grid(dataset, method),
                }
                if kind == "run":
                    seeds = self.settings.seeds(dataset, method)
                    yield from (Key(kind, dataset, method, seed) for seed in seeds)
                elif wanted.get(kind):
                    yield Key(kind, dataset, method, 1)

    def needs(self, key: Key) -> list[Key]:
        if key.kind == "dataset":
            return []
        needs = [Key("dataset", key.dataset)]
        if key.kind == "run" and self.settings.grid(key.dataset, key.method):
            needs.append(Key("search", key.dataset, key.method, 1))
        return [*needs, key._replace(kind="run")] if key.kind == "bias" else needs

    def _build(self, key: Key) -> Job:
        listed = self.settings.datasets[key.dataset]
        if key.kind == "dataset":
            settings = self._preparation(key.dataset)
            code = code_hash("workflow.running.prepare", listed.module)
        else:
            settings = self._measurement(key)
            code = measuring_code(key.kind, key.method, listed.kind)
        needs = {need.kind: self[need].receipt for need in self.needs(key)}
        # Files are found in a place, and a timing is about one. Other results stand anywhere.
        where = {"dataset": "resources", "timing": "device", "batch_timing": "device"}
        place = self._place.get(where.get(key.kind, ""))
        name = digest([settings, code, [Path(path).name for path in needs.values()], place])
        file = f"{key.method or 'data'}.{key.seed}.{name}.json"
        receipt = self.folder / "receipts" / key.kind / key.dataset / file
        return Job(key.kind, settings, code, str(receipt), needs, self._place)

    def _preparation(self, dataset: str) -> dict[str, Any]:
        listed, given = self.settings.datasets[dataset], self.settings.of(dataset)
        own = self.settings.config.get("own_datasets", {}).get(dataset, {})
        smoke = given.get("smoke", False)
        files = [Path(own[key]) for key in ("path", "test_path") if key in own]
        return {
            "dataset": dataset,
            "module": listed.module,
            "kind": listed.kind,
            "smoke": smoke,
            "options": own or {key: given[key] for key in listed.options},
            "files": "" if smoke and not own else fingerprint(dataset, files),
        }

    def _measurement(self, key: Key) -> dict[str, Any]:
        training = self.settings.training(key.dataset, key.method, key.seed)
        given = self.settings.of(key.dataset)
        match key.kind:
            case "timing" | "batch_timing":
                sizes = given["timing_batch_sizes"] if key.kind != "timing" else None
                return {
                    **{name: v for name, v in training.items() if name not in _UNTIMED},
                    "batch_sizes": sizes or [training["batch_size"]],
                    "rounds": given["timing_rounds"],
                    "round_seconds": given["timing_seconds"] / (4 if sizes else 1),
                }
            case "tracking":
                epochs = min(given["probe_epochs"], given["epochs"])
                epochs = self.settings.config.get("probe_epochs", epochs)
                probing = {"epochs": epochs, "lr": given["probe_lr"], "probes": given["probes"]}
                # The probes follow the paper's algorithms, over the training set as it is.
                return training | probing | {"warm_up": 0.0, "flip": False, "shift": 0}
            case "bias":
                return training | {"batch_sizes": given["bias_batch_sizes"]}
            case "search":
                grid = self.settings.grid(key.dataset, key.method)
                return training | {"grid": grid, "trials": given["trials"]}
        return training
