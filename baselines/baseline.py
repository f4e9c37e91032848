"""BaseLine: the weighted cross-entropy."""

from collections.abc import Mapping
from typing import Any

from dtp.losses.cross_entropy import BalancedCrossEntropy


def make_loss(settings: Mapping[str, Any]) -> BalancedCrossEntropy:
    return BalancedCrossEntropy()
