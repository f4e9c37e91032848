"""A user's file, what they said about it, and how to tell them what is wrong."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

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

    def note(self, text: str, kind: str = "note") -> None:
        """Say once what was skipped or assumed, or in a warning why the result may be wrong."""
        if text not in self._told:
            self._told.add(text)
            self.tell(f"{kind}: {self.path}: {text}")

    def error(self, text: str, *, row: int | None = None, column: str | None = None) -> InputError:
        place = [str(self.path)]
        if row is not None:
            place.append(f"{'line' if self.holds_documents else 'row'} {row}")
        if column is not None:
            place.append(f"{'key' if self.holds_documents else 'column'} {column!r}")
        return InputError(f"{', '.join(place)}: {text}")


def listed(values: Iterable[str], most: int = 6) -> str:
    texts = list(values)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + rest


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
