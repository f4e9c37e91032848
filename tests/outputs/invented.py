"""Invented records of every kind, to make tables and figures from."""

import csv
import importlib
import zlib
from dataclasses import replace

import numpy as np

from data.order import with_class_caveat
from dtp.records.records import write_record
from dtp.records.runs import POSITIVE_CLASS
from figures import OUTPUTS
from figures.results import DatasetInfo, Entry, MethodInfo, Results

METHODS = {
    "baseline": MethodInfo("BaseLine", 0),
    "deeptoppush": MethodInfo("DeepTopPush", 1, "top"),
    "patmat_np": MethodInfo("Pat&Mat-NP", 2, 0.01),
    "tfco": MethodInfo("TFCO", 3, 0.01),
    "ap_perf": MethodInfo("AP-Perf", 4, 0.01),
    "patmat_np_1e-3": MethodInfo("Pat&Mat-NP (0.1%)", 5, 0.001),
    "pretrained": MethodInfo("Pretrained", 6),
}
DATASETS = {
    "fashion_mnist": DatasetInfo("FashionMNIST", True),
    "cifar100": DatasetInfo("CIFAR-100", True),
    "svhn": DatasetInfo("SVHN", True),
    "3a4": DatasetInfo("3A4", True),
    "3a4_sample": DatasetInfo("3A4 sample", False),
    "imagenet": DatasetInfo("ImageNet", True),
    "sandbox_reports": DatasetInfo("Sandbox reports", False),
}
#: Negatives under which a positive at 2 is caught, and one at 0 is missed but still ranks well.
TIED = np.repeat([1, -1], [10, 190])
QUICK = ("epochs 20 (paper: 200)", "lr 0.001 (paper: 0.0001)")
HARDWARE = {"cpu": "Some CPU", "device": "cpu", "threads": 1, "processes": 1}


def generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


class Lab:
    """Collects entries under a folder, and makes outputs from them as a job would."""

    def __init__(self, root, caveat="", **settings):
        self.root, self.entries, self.caveat, self.settings = root, [], caveat, settings

    def add(self, kind, method="", dataset="fashion_mnist", seed=1, arrays=None, **more):
        fields = {
            key: more.pop(key)
            for key in ("status", "published", "differences", "cell")
            if key in more
        }
        settings = {"dataset": dataset, "method": method, "seed": seed, **more.pop("settings", {})}
        settings |= self.settings
        caveat, positive = self.caveat, more.pop("positive", None)
        if positive is not None:
            settings["positive"] = positive
            if positive != POSITIVE_CLASS[dataset]:
                caveat = with_class_caveat(caveat, positive)
        facts = {
            "kind": kind,
            "status": fields.get("status", "ok"),
            "settings": settings,
            "data_hash": "0123456789abcdef",
            "code_hash": "fedcba9876543210",
            "caveat": caveat,
            "commit": "abc1234",
            "packages": {"numpy": "2.0"},
            "hardware": HARDWARE,
        }
        folder = self.root / "records" / f"{len(list(self.root.glob('records/*'))):016x}"
        write_record(folder, facts | more, arrays)
        self.entries.append(Entry(kind, dataset, method, seed, positive, record=folder, **fields))

    def absent(self, kind, method="", dataset="fashion_mnist", seed=1, status="missing", reason=""):
        self.entries.append(Entry(kind, dataset, method, seed, None, status, reason))

    def run(self, method, positives, negatives, activity=False, kind="run", **more):
        scores = np.concatenate([positives, negatives]).astype(np.float32)
        arrays = {"scores": scores, "labels": np.repeat([1, 0], [len(positives), len(negatives)])}
        if activity:
            arrays["activity"] = 4.5 + 2 * arrays["labels"] + generator().uniform(0, 2, len(scores))
        history = [{"epoch": epoch, "loss": 1 / epoch} for epoch in range(1, 7)]
        for point in history[1::2]:
            gain = 1 - 1 / (point["epoch"] + more.get("seed", 1) + len(method) / 4)
            point |= {"tpr_at_top": 0.3 * gain, "tpr_at_0.01": 0.7 * gain, "auc": gain}
        usual = {"timings": {"train_seconds": 12.0, "seconds_per_epoch": 2.0}, "history": history}
        self.add(kind, method, arrays=arrays, **usual | more)

    def seeds(self, method, shift, seeds=5, sizes=(200, 600), **more):
        """Runs whose positives lie `shift` above the negatives, on rows that all methods share."""
        rows = generator(more.get("dataset"), sizes).normal(size=sum(sizes))
        for seed in range(1, seeds + 1):
            scores = rows + 0.3 * generator(method, seed).normal(size=len(rows))
            self.run(method, scores[: sizes[0]] + shift, scores[sizes[0] :], seed=seed, **more)

    def timing(self, method, plain, ours, kind="timing", batch_sizes=(32,), power=1, **more):
        measurements = [
            {
                "variant": variant,
                "batch_size": size,
                "steps_per_epoch": 1000,
                "seconds_per_step": [
                    seconds * (size / 32) ** grows * f for f in (0.98, 0.99, 1, 1.01, 1.02)
                ],
            }
            for size in batch_sizes
            for variant, seconds, grows in (("paper", plain, power), ("ours", ours, 1))
        ]
        self.add(kind, method, measurements=measurements, **more)

    def tracking(
        self, method, hit_rate, angles, probes=60, dataset="cifar100", kind="tracking", **more
    ):
        rng = generator(method)
        hits, true = rng.random(probes) < hit_rate, 1 + np.log1p(np.arange(probes))
        found = [
            {
                "epoch": (probe + 1) / 6,
                "true_threshold": true[probe],
                "sampled_threshold": true[probe]
                - (0 if hit else rng.uniform(0, 3 * (1 - hit_rate))),
                "is_true": hit,
                "rank": 1 if hit else 1 + int(rng.exponential(3000 * (1 - hit_rate) ** 6) + 1),
                "angle": None if probe == 3 else rng.uniform(*angles),
            }
            for probe, hit in enumerate(hits.tolist())
        ]
        self.add(kind, method, dataset, probes=found, **more)

    def rates(self, method, seed, ranks, lost=(), **more):
        """For each rate, three probes whose median rank is the given one times the seed."""
        probes = [
            {"lr": rate, "rank": max(1, int(rank * seed * factor))}
            for rate, rank in ranks.items()
            for factor in (0.5, 1, 9)
        ]
        more["settings"] = {"rates": [*ranks, *lost], **more.get("settings", {})}
        self.add("rate_tracking", method, seed=seed, probes=probes, negatives=50_000, **more)

    def everything(self, sizes=(200, 600), seeds=5, **more):
        shifts = {"baseline": 1.8, "deeptoppush": 3, "patmat_np": 2.8, "tfco": 2.5, "ap_perf": 2.2}
        for method, shift in shifts.items():
            self.seeds(method, shift, seeds, sizes, **more)
            plain, power = (0.3, 2) if method == "ap_perf" else (0.014 + shift / 1000, 1)
            self.timing(method, plain, shift / 400, **more)
            self.timing(
                method, plain, shift / 400, "batch_timing", (16, 32, 64, 128), power, **more
            )
        self.seeds("deeptoppush", 1.5, 2, (20, 300), dataset="3a4_sample", activity=True, **more)
        for kind in "tracking", "trained_tracking":
            self.tracking("deeptoppush", 0.6, (10, 60), kind=kind, **more)
            self.tracking("patmat_np", 0.02, (70, 100), kind=kind, **more)
        for seed in range(1, seeds + 1):
            self.rates("deeptoppush", seed, {1e-6: 10, 1e-4: 400, 1e-2: 2000}, **more)
            self.rates("patmat_np", seed, {1e-6: 2100, 1e-4: 2200, 1e-2: 2000}, **more)
        for cell in (
            {"lr": 0.001, "flip": False},
            {"lr": 0.01, "flip": False},
            {"lr": 0.01, "flip": True},
        ):
            shift = 2 + 50 * cell["lr"] + cell["flip"]
            self.seeds(
                "deeptoppush", shift, seeds, sizes, kind="sweep", cell=cell, settings=cell, **more
            )
        bias = [
            {
                "batch_size": size,
                "hit_rate": size / 1e5,
                "threshold_bias": 9 / size**0.3,
                "gradient_bias": 2 / size**0.2,
                "angle": 150 / size**0.2,
            }
            for size in (32, 128, 512, 2048, 8192)
        ]
        self.add("bias", "deeptoppush", measurements=bias, **more)
        counts = {
            "train": {"rows": 60000, "positives": 6000},
            "test": {"rows": 800, "positives": 200},
        }
        self.add("dataset", counts=counts, features="28 x 28 x 1", licence="MIT")
        trials = [
            {"settings": {"lr": 0.001}, "status": "ok", "partial_auc": 0.5},
            {"settings": {"lr": 0.01}, "status": "ok", "partial_auc": 0.625},
            {"settings": {"lr": 0.1}, "status": "diverged", "partial_auc": None},
        ]
        self.add("search", "baseline", trials=trials, winner={"lr": 0.01}, on_edge=[])
        return self

    def make(self, name, dataset="fashion_mnist", preset="paper", **more):
        output = OUTPUTS[name]
        results = Results(preset, self.entries, METHODS, DATASETS, self.root)
        labels = {key: each.label for key, each in (METHODS | DATASETS).items()}
        labels["tfco_authors"] = "TFCO (authors' settings)"
        results = replace(results, labels=labels, **more)
        dataset = dataset if output.per_dataset else ""
        stem = self.root / preset / output.folder / (f"{name}_{dataset}" if dataset else name)
        importlib.import_module(output.module).make(results.part_for(output, dataset), stem)
        return stem

    def make_all(self, dataset="fashion_mnist", **more):
        stems = [self.make(name, dataset, **more) for name in OUTPUTS if name != "report"]
        outputs = {stem.name: stem for stem in stems}
        return outputs | {"report": self.make("report", outputs=[*outputs], **more)}


def text(stem, suffix="md"):
    return stem.with_name(f"{stem.name}.{suffix}").read_text(encoding="utf-8")


def rows(stem):
    return list(csv.DictReader(text(stem, "csv").splitlines(keepends=True)))
