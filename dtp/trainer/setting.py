"""The declaration of a setting, and the check of a value against it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any


class SettingsError(ValueError):
    """The message names the setting and the remedy."""


@dataclass(frozen=True)
class Values:
    """A type with its range or choices."""

    wording: str
    parse: Callable[[str, Any], Any]  # from the setting's name and what was given, to its value


@dataclass(frozen=True)
class Setting:
    values: Values
    default: Any = None
    #: What a change of it changes: one of the groups of the table in docs/reference.md.
    affects: str = "training"


def known(name: str, valid: Iterable[str], what: str) -> str:
    """`name`, if it is valid. Otherwise the error offers the nearest that is."""
    names = list(valid)
    if name in names:
        return name
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise SettingsError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(names)}.")


def number(wording: str, holds: Callable[[float], bool], kind: type = float) -> Values:
    def parse(name: str, given: Any) -> Any:
        try:
            value = math.nan if isinstance(given, bool) else float(given)
        except (TypeError, ValueError):
            value = math.nan
        if not (math.isfinite(value) and kind(value) == value and holds(value)):
            raise SettingsError(f"{name} must be {wording}, but is {given!r}.")
        return kind(given if isinstance(given, int) else value)

    return Values(wording, parse)


def whole(least: int) -> Values:
    return number(f"a whole number from {least}", lambda n: n >= least, int)


def choice(*choices: str) -> Values:
    wording = ", ".join(f"`{each}`" for each in choices[:-1]) + f" or `{choices[-1]}`"
    return Values(wording, lambda name, given: known(str(given), choices, name))


def list_of(values: Values) -> Values:
    """A list, or one text with commas between its items."""

    def parse(name: str, given: Any) -> list[Any]:
        items = given if isinstance(given, list | tuple) else str(given or "").split(",")
        items = [item.strip() if isinstance(item, str) else item for item in items]
        if not (parsed := [values.parse(name, item) for item in items if item != ""]):
            raise SettingsError(f"{name} is empty; give values with commas between them.")
        return list(dict.fromkeys(parsed))

    return Values(f"a list, each {values.wording}", parse)


def _flag(name: str, given: Any) -> bool:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    return words[known(str(given).lower(), words, f"value of {name}")]


def _text(name: str, given: Any) -> str:
    if not isinstance(given, str | int | float) or given == "":
        raise SettingsError(f"{name} must be some text, but is {given!r}.")
    return str(given)


FLAG, TEXT = Values("`true` or `false`", _flag), Values("text", _text)
POSITIVE = number("a number above 0", lambda x: x > 0)
