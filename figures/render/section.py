"""A part of a table, as text in no particular format."""

from collections.abc import Sequence
from dataclasses import dataclass


class Bold(str):
    """A cell that stands out."""


@dataclass
class Section:
    heading: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    #: The headers of the columns that hold words. The others hold numbers, and align right.
    words: Sequence[str] = ("Dataset", "Method")
    folded: str = ""  # the report hides it under this heading until it is asked for
