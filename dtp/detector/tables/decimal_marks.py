"""Whether 1,234 and 1.234 are about one or about a thousand. Other numbers speak for themselves."""

from functools import cached_property
from typing import Any, NamedTuple

import pyarrow.compute as pc

AMBIGUOUS_POINT = r"^(-?[1-9]\d{0,2}\.\d{3})$"
_AMBIGUOUS = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
_FRACTION = {
    ".": r"^\D*(\d+|\d{1,3}([^\d.]\d{3})+)\.\d+([eE][+-]?\d+)?\D*$",
    ",": r"^\D*(\d+|\d{1,3}([^\d,]\d{3})+),\d+([eE][+-]?\d+)?\D*$",
}
AGREEMENT = 0.9


class Mark(NamedTuple):
    sign: str
    certain: bool  # that the other sign separates thousands


class DecimalMarks:
    """The evidence of a file's first rows, which then holds for all of it."""

    def __init__(self, head: dict[str, Any], stated: str | None, usual: str) -> None:
        self._head, self._stated, self._usual = head, stated, usual

    def of(self, name: str) -> Mark:
        if self._stated:
            return Mark(self._stated, True)
        sign = _agreed(self._votes.get(name, {})) or self._of_file
        return Mark(sign or self._usual, sign is not None)

    @cached_property
    def _of_file(self) -> str | None:
        return _agreed({sign: sum(v[sign] for v in self._votes.values()) for sign in _FRACTION})

    @cached_property
    def _votes(self) -> dict[str, dict[str, int]]:
        votes = {}
        for name, cells in self._head.items():
            telling = cells.filter(pc.invert(pc.match_substring_regex(cells, _AMBIGUOUS)))
            votes[name] = {
                sign: pc.match_substring_regex(telling, pattern).true_count
                for sign, pattern in _FRACTION.items()
            }
        return votes


def _agreed(votes: dict[str, int]) -> str | None:
    return next((sign for sign, n in votes.items() if n > AGREEMENT * sum(votes.values())), None)
