"""Accuracy at the top: losses, metrics, classifiers and saved models.

The public interface is the names below, `dtp.metrics`, `dtp.hmil` and the `dtp` command.
They load on first use, so that metrics and records work without importing torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "BalancedCrossEntropy": "dtp.losses.cross_entropy",
    "BalancedSampler": "dtp.sampling",
    "CollapseWarning": "dtp.losses.health",
    "DeepTopPush": "dtp.deeptoppush",
    "DeepTopPushClassifier": "dtp.detector.estimator",
    "FalseAlarmBudget": "dtp.detector.budget",
    "PatMatNP": "dtp.losses.at_top",
    "PrecAtRec": "dtp.losses.at_top",
    "RecAtK": "dtp.losses.at_top",
    "TooFewNegativesWarning": "dtp.detector.neyman_pearson",
    "TopPush": "dtp.losses.at_top",
    "TrainingMethod": "dtp.trainer.method",
    "load": "dtp.detector.fitting.model",
    "load_network": "dtp.records.network",
    "load_runs": "dtp.records.runs",
    "tpr_at_fpr_scorer": "dtp.detector.budget",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("metrics", "hmil"):
        return import_module(f"dtp.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'dtp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "hmil", "metrics"]
