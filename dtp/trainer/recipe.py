"""How a network is trained, whatever its loss. The defaults are the paper's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Self, get_args

from dtp.trainer.setting import FLAG, POSITIVE, Setting, SettingsError, choice, number, whole

SHARE = number("a number from 0 to 1", lambda x: 0 <= x <= 1)
SHARE_BELOW_ONE = number("a number from 0 to below 1", lambda x: 0 <= x < 1)
#: Runs that differ only in these have the same step, and so share their timings.
UNTIMED = ("epochs", "lr", "warm_up")


@dataclass(frozen=True)
class Recipe:
    """docs/reference.md says what each setting means."""

    seed: Annotated[int, whole(0)] = 1
    epochs: Annotated[int, whole(1)] = 200
    lr: Annotated[float, POSITIVE] = 1e-4
    batch_size: Annotated[int, whole(2)] = 32
    optimizer: Annotated[str, choice("sgd", "adam")] = "sgd"
    momentum: Annotated[float, SHARE_BELOW_ONE] = 0.0
    penalty: Annotated[float, number("a number from 0", lambda x: x >= 0)] = 1e-3
    schedule: Annotated[str, choice("constant", "cosine")] = "constant"
    average: Annotated[float, SHARE] = 0.0
    precision: Annotated[str, choice("float32", "tf32", "bf16")] = "float32"
    chunk_size: Annotated[int, whole(0)] = 0
    shortcuts: Annotated[bool, FLAG] = True
    warm_up: Annotated[float, SHARE_BELOW_ONE] = 0.0
    flip: Annotated[bool, FLAG] = False
    shift: Annotated[int, whole(0)] = 0

    def __post_init__(self) -> None:
        for name, setting in recipe_settings().items():
            given = getattr(self, name)
            if setting.values.parse(name, given) != given:
                raise SettingsError(f"{name} must be {setting.values.wording}, but is {given!r}.")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    def warm_up_steps(self, total: int) -> int:
        return round(self.warm_up * total)

    def rate_at(self, progress: float) -> float:
        """The learning rate once this share of the steps is done."""
        if self.schedule == "cosine":
            return self.lr * (1 + math.cos(math.pi * progress)) / 2
        return self.lr


@cache
def recipe_settings() -> dict[str, Setting]:
    """The declaration of each field, with its default."""
    return {f.name: Setting(get_args(f.type)[1], f.default) for f in fields(Recipe)}
