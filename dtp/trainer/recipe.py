"""How a network is trained, whatever its loss. The defaults are the paper's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Annotated, Any, Self, get_args

from dtp.trainer.setting import (
    FLAG,
    POSITIVE,
    SHARE,
    SHARE_BELOW_ONE,
    Setting,
    SettingsError,
    choice,
    number,
    whole,
)


@dataclass(frozen=True)
class Recipe:
    seed: Annotated[int, Setting(whole(0), "Decides the first weights and the batches.")] = 1
    epochs: Annotated[
        int, Setting(whole(1), "The passes over the training set.", affects_timing=False)
    ] = 200
    lr: Annotated[float, Setting(POSITIVE, "The learning rate.", affects_timing=False)] = 1e-4
    batch_size: Annotated[int, Setting(whole(2), "The samples of a step, half positive.")] = 32
    optimizer: Annotated[str, Setting(choice("sgd", "adam"), "The optimiser.")] = "sgd"
    momentum: Annotated[float, Setting(SHARE_BELOW_ONE, "The momentum of `sgd`.")] = 0.0
    penalty: Annotated[
        float,
        Setting(
            number("a number from 0", lambda x: x >= 0),
            "This times the sum of the squares of all parameters is added to the loss.",
        ),
    ] = 1e-3
    schedule: Annotated[
        str, Setting(choice("constant", "cosine"), "`cosine` lowers the rate to 0 over the run.")
    ] = "constant"
    average: Annotated[
        float,
        Setting(SHARE, "The weights are averaged over this last share of the steps."),
    ] = 0.0
    precision: Annotated[
        str,
        Setting(
            choice("float32", "tf32", "bf16"), "`tf32` acts only on a GPU. Scores stay float32."
        ),
    ] = "float32"
    chunk_size: Annotated[
        int,
        Setting(
            whole(0),
            "The samples held in memory at once; 0 is the whole batch. Batch norm needs 0.",
        ),
    ] = 0
    shortcuts: Annotated[
        bool, Setting(FLAG, "`false` takes the paper's plain step; see [speed](speed.md).")
    ] = True
    warm_up: Annotated[
        float,
        Setting(
            SHARE_BELOW_ONE,
            "This first share of the steps trains by cross-entropy.",
            affects_timing=False,
        ),
    ] = 0.0
    flip: Annotated[bool, Setting(FLAG, "Mirrors half of the training images, left to right.")] = (
        False
    )
    shift: Annotated[
        int,
        Setting(
            whole(0),
            "Moves each training image by up to so many pixels along each axis, over black.",
        ),
    ] = 0

    def __post_init__(self) -> None:
        for name, setting in recipe_settings().items():
            given = getattr(self, name)
            if setting.values.parse(name, given) != given:
                raise SettingsError(f"{name} must be {setting.values.wording}, but is {given!r}.")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    def rate_at(self, progress: float) -> float:
        """The learning rate once this share of the steps is done."""
        if self.schedule == "cosine":
            return self.lr * (1 + math.cos(math.pi * progress)) / 2
        return self.lr


@cache
def recipe_settings() -> dict[str, Setting]:
    """The declaration of each field, with its default."""
    return {f.name: replace(get_args(f.type)[1], default=f.default) for f in fields(Recipe)}
