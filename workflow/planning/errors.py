"""Mistakes in the settings."""

from collections.abc import Iterable
from difflib import get_close_matches


class SettingsError(Exception):
    """The message names the setting and the remedy."""


def known(name: str, valid: Iterable[str], what: str) -> str:
    """`name`, if it is valid. Otherwise the error offers the nearest that is."""
    names = list(valid)
    if name in names:
        return name
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise SettingsError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(names)}.")
