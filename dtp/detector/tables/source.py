"""A user's file, what they said about it, and how to tell them what is wrong."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dtp.hmil.folding import fold

_JSON_NAME = re.compile(r"\.(jsonl|ndjson|json)(\.(gz|bz2|xz))?$", re.IGNORECASE)


class InputError(ValueError):
    """The message names the file, the column or row, and the remedy."""


@dataclass
class Source:
    path: Path
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "day-first" or "month-first"
    missing: Sequence[str] = ()  # further words that stand for a missing value
    tell: Callable[[str], None] = lambda note: None
    alert: Callable[[str], None] | None = None  # takes the warnings, which otherwise go to `tell`
    no_header: bool = False
    #: How the user writes the option of this name, for a message's remedy.
    option: Callable[[str], str] = lambda name: f"--{name.replace('_', '-')}"
    _told: set[str] = field(default_factory=set)

    @property
    def holds_documents(self) -> bool:
        return bool(_JSON_NAME.search(self.path.name))

    @property
    def if_missing(self) -> str:
        """The remedy for a word in a column of numbers or dates."""
        return f"pass {self.option('missing')} WORD if it stands for a missing value"

    def note(self, text: str) -> None:
        """Say what was skipped or assumed, once."""
        self._say(self.tell, text)

    def warn(self, text: str) -> None:
        """Say why the result may be wrong, once."""
        self._say(self.alert or self.tell, text)

    def _say(self, channel: Callable[[str], None], text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            channel(f"{self.path}: {text}")

    def error(self, text: str, *, row: int | None = None, column: str | None = None) -> InputError:
        place = [str(self.path)]
        if row is not None:
            place.append(f"{'line' if self.holds_documents else 'row'} {row}")
        if column is not None:
            place.append(f"{'key' if self.holds_documents else 'column'} {column!r}")
        return InputError(f"{', '.join(place)}: {text}")

    def find(self, name: str, names: Sequence[str], remedy: str = "check the spelling") -> str:
        """The one of `names` that is `name`, in that spelling if there is a choice."""
        matches = [name] if name in names else [n for n in names if fold(n) == fold(name)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise self.error(f"{name!r} could be {listed(matches)}; spell it exactly")
        close = difflib.get_close_matches(name, names, 1)
        hint = f" (is it {close[0]!r}?)" if close else ""
        kind = "key" if self.holds_documents else "column"
        raise self.error(f"there is no {kind} {name!r}{hint} among {listed(names, 12)}; {remedy}")


def listed(values: Iterable[str], most: int = 6) -> str:
    texts = list(values)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + rest


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
