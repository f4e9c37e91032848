"""The jobs of an experiment: which there are, what each needs, and its settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from data.files.supplied import file_states
from dtp.trainer.recipe import UNTIMED
from workflow.identity import code_hash, digest, measuring_code
from workflow.methods import METHODS
from workflow.planning.experiment import Experiment, is_compared
from workflow.receipts import TIMINGS, Job, Key
from workflow.settings import defaults

TRACKED = ("deeptoppush", "patmat_np")  # Algorithms 2 and 1
RATE_EPOCHS, RATE_PROBES = 2, 10  # at each rate of the figure `threshold_by_rate`
TRAINED_PROBES = 100  # these runs cannot start until a whole training has ended, so they are short
BATCH_ROUNDS = 7  # of the figure `timing_by_batch`, in which one step may take seconds
# The probes follow the paper's algorithms, over the training set as it is.
_PLAIN = {"warm_up": 0.0, "flip": False, "shift": 0}
_PATHS = ("path", "test_path")


class Jobs:
    def __init__(self, preset: str, config: Mapping[str, Any]) -> None:
        self.experiment = Experiment(preset, config)
        self.place = {key: self.experiment.general[key] for key in (*defaults("place"), "partial")}
        for key in "results", "resources":
            self.place[key] = str(Path(self.place[key]).expanduser())
        self._jobs: dict[Key, Job] = {}

    def __getitem__(self, key: Key) -> Job:
        if key not in self._jobs:
            self._jobs[key] = self._build(key)
        return self._jobs[key]

    def keys(self, kind: str, datasets: Sequence[str]) -> Iterator[Key]:
        """The jobs of one kind that these datasets call for."""
        for dataset in datasets:
            given = self.experiment.of(dataset)
            if kind == "dataset":
                yield Key(kind, dataset)
            probed = given["probes"] and dataset == given["probe_dataset"]
            for method in self.experiment.methods(dataset):
                timed = given["timed"] and is_compared(method)
                wanted = {
                    "timing": timed,
                    "batch_timing": timed and dataset == given["timing_dataset"],
                    "tracking": probed and method in TRACKED,
                    "trained_tracking": probed and method in TRACKED,
                    "bias": probed and method == TRACKED[0],
                    "search": self.experiment.grid(dataset, method),
                }
                seeds, tasks = (
                    self.experiment.seeds(dataset, method),
                    self.experiment.tasks(dataset),
                )
                if kind == "run":
                    yield from (
                        Key(kind, dataset, method, s, task) for s in seeds for task in tasks
                    )
                elif kind == "rate_tracking":
                    if given["probes"] and dataset == given["rate_dataset"] and method in TRACKED:
                        seeds = seeds[: given["rate_seeds"]]
                        yield from (Key(kind, dataset, method, seed, tasks[0]) for seed in seeds)
                elif wanted.get(kind):  # a search serves all tasks, and a step's time is the same
                    is_probe = kind not in ("search", *TIMINGS)
                    yield Key(kind, dataset, method, 1, tasks[0] if is_probe else None)

    def _needs(self, key: Key) -> Iterator[Key]:
        if key.kind != "dataset":
            yield Key("dataset", key.dataset)
        if key.kind == "run" and self.experiment.grid(key.dataset, key.method):
            yield Key("search", key.dataset, key.method, 1)
        if key.kind in ("bias", "trained_tracking", "rate_tracking"):
            yield key._replace(kind="run", method=TRACKED[0])

    def _build(self, key: Key) -> Job:
        listed = self.experiment.datasets[key.dataset]
        needs = {need.kind: self[need] for need in self._needs(key)}
        if key.kind == "dataset":
            settings = self._preparation(key.dataset)
            code = code_hash("data.preparation", listed.module)
        else:
            settings = self._measurement(key)
            code = measuring_code(key.kind, key.method, listed.kind)
        # Neither the dataset's files nor the code that reads them: only what they give counts.
        data = needs["dataset"].settings if needs else settings
        options = {name: value for name, value in data["options"].items() if name not in _PATHS}
        others = [job.name for kind, job in needs.items() if kind != "dataset"]
        name = digest([key, settings if needs else None, code, others, options, data["smoke"]])
        return Job(key, name, settings, code, needs, self.place)

    def _preparation(self, dataset: str) -> dict[str, Any]:
        listed, given = self.experiment.datasets[dataset], self.experiment.of(dataset)
        own = self.experiment.own_datasets.get(dataset, {})
        files = [Path(own[key]) for key in _PATHS if key in own]
        options = {key: given[key] for key in listed.options}
        if options.get("backbone") and (model := Path(options["backbone"]).expanduser()).is_dir():
            files.append(model)
        return {
            "dataset": dataset,
            "module": listed.module,
            "kind": listed.kind,
            "smoke": given["smoke"],
            "options": {**own, **options},
            "files": "" if given["smoke"] and not files else digest(file_states(dataset, files)),
        }

    def _measurement(self, key: Key) -> dict[str, Any]:
        training = self.experiment.training(key.dataset, key.method, key.seed)
        if key.positive is not None:
            training["positive"] = key.positive
        given = self.experiment.of(key.dataset)
        match key.kind:
            case "timing" | "batch_timing":
                sizes = given["timing_batch_sizes"] if key.kind != "timing" else None
                rounds = given["timing_rounds"]
                return {
                    **{name: v for name, v in training.items() if name not in UNTIMED},
                    "batch_sizes": sizes or [training["batch_size"]],
                    "as_in_paper": dict(METHODS[key.method].as_in_paper),
                    "rounds": min(rounds, BATCH_ROUNDS) if sizes else rounds,
                    "round_seconds": given["timing_seconds"] * (5 if sizes else 1),
                    "in_turns_with": [other.method for other in self.keys(key.kind, [key.dataset])],
                }
            case "tracking" | "trained_tracking":
                epochs = min(given["probe_epochs"], training["epochs"])
                epochs = self.experiment.config.get("probe_epochs", epochs)
                probing = {"epochs": epochs, "lr": given["probe_lr"], "probes": given["probes"]}
                if key.kind == "trained_tracking" and "probes" not in self.experiment.config:
                    probing["probes"] = min(given["probes"], TRAINED_PROBES)
                return training | probing | _PLAIN
            case "rate_tracking":
                probing = {"epochs": RATE_EPOCHS, "probes": min(given["probes"], RATE_PROBES)}
                rates = {"rates": sorted(set(given["rates"])), "schedule": "constant"}
                return training | probing | rates | _PLAIN
            case "bias":
                return training | {"batch_sizes": given["bias_batch_sizes"]}
            case "search":
                grid = self.experiment.grid(key.dataset, key.method)
                if (tasks := self.experiment.tasks(key.dataset)) != [None]:
                    training["tasks"] = tasks[:: math.ceil(len(tasks) / given["search_tasks"])]
                starts = self.experiment.starts(key.dataset, key.method)
                return training | {"grid": grid, "starts": starts, "trials": given["trials"]}
        return training
