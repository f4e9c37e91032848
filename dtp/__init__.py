"""Accuracy at the top: losses, metrics, classifiers and saved models.

The public interface is the names below, `dtp.metrics`, `dtp.hmil` and the `dtp` command.
They load on first use, so that metrics and records work without importing torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "BalancedCrossEntropy": "dtp.cross_entropy",
    "BalancedSampler": "dtp.sampling",
    "CollapseWarning": "dtp.health",
    "DeepTopPush": "dtp.deeptoppush",
    "DeepTopPushClassifier": "dtp.estimator",
    "FalseAlarmBudget": "dtp.budget",
    "PatMatNP": "dtp.losses",
    "PrecAtRec": "dtp.losses",
    "RecAtK": "dtp.losses",
    "TooFewNegativesWarning": "dtp.neyman_pearson",
    "TopPush": "dtp.losses",
    "TrainingMethod": "dtp.trainer.method",
    "load": "dtp.fitting.model",
    "load_network": "dtp.trained",
    "load_runs": "dtp.runs",
    "tpr_at_fpr_scorer": "dtp.budget",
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
