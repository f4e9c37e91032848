"""DeepTopPush: Algorithm 2."""

from collections.abc import Mapping
from typing import Any

from dtp.deeptoppush import DeepTopPush


def make_loss(settings: Mapping[str, Any]) -> DeepTopPush:
    return DeepTopPush(surrogate=settings["surrogate"])
