"""Pat&Mat-NP: Algorithm 1. Among 16 negatives, its threshold at tau = 0.01 is their maximum."""

from collections.abc import Mapping
from typing import Any

from dtp.losses.at_top import PatMatNP


def make_loss(settings: Mapping[str, Any]) -> PatMatNP:
    return PatMatNP(settings["tau"], surrogate=settings["surrogate"])
