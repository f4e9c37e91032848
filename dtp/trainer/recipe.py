"""How a network is trained, whatever its loss and framework. The defaults are the paper's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Recipe:
    seed: int = 1
    epochs: int = 200
    lr: float = 1e-4
    batch_size: int = 32
    optimizer: str = "sgd"  # or "adam"
    momentum: float = 0.0  # of SGD
    penalty: float = 1e-3  # times the sum of squares of all parameters
    schedule: str = "constant"  # or "cosine"
    average: float = 0.0  # the last share of the steps over which the weights are averaged
    precision: str = "float32"  # or "tf32", "bf16"
    chunk_size: int = 0  # samples held in memory at once; 0 is the whole batch
    shortcuts: bool = True  # False is the plain step, as the paper describes it
    warm_up: float = 0.0  # the first share of the steps, which train by cross-entropy
    flip: bool = False  # mirror half of the training images, left to right
    shift: int = 0  # move each training image by up to so many pixels along each axis

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    def rate_at(self, progress: float) -> float:
        """The learning rate once this share of the steps is done."""
        if self.schedule == "cosine":
            return self.lr * (1 + math.cos(math.pi * progress)) / 2
        return self.lr
