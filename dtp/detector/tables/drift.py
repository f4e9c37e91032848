"""How often each input is missing, unseen or out of range, in new rows and in those of `fit`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from scipy.special import bdtrc

MISSING, UNSEEN, OUT_OF_RANGE = "missing", "unseen", "out of range"
_WORDS = {
    MISSING: ("is missing", "check how it was exported"),
    UNSEEN: ("has a value that the model does not know", "check its spelling and its codes"),
    OUT_OF_RANGE: ("lies outside its usual range", "check its unit"),
}
#: "Far more often" is this many times the odds in `fit`, and at least this share of the rows.
ODDS_RATIO, LEAST_SHARE = 4, 0.05
#: A warning needs a count that would otherwise be less likely than this.
CHANCE = 1e-3


@dataclass
class DriftCounts:
    rows: int = 0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by name and kind

    def to_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "counts": [[*key, n] for key, n in (+self.counts).items()]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(saved["rows"], Counter({(name, kind): n for name, kind, n in saved["counts"]}))

    def beyond(self, usual: Self) -> Iterator[str]:
        """A sentence for each input that is far more often odd than in `usual`, the worst first."""
        for (name, kind), count in self.counts.most_common():
            before = usual.counts[name, kind]
            odds = ODDS_RATIO * (before + 3) / (usual.rows - before + 1)  # few rows prove little
            if is_clearly_above(count, self.rows, max(odds / (1 + odds), LEAST_SHARE)):
                problem, remedy = _WORDS[kind]
                yield (
                    f"{name!r} {problem} in {count / self.rows:.0%} of the rows, against "
                    f"{before / usual.rows:.0%} when the model was fitted; {remedy}"
                )


def is_clearly_above(count: int, rows: int, share: float) -> bool:
    return count > 0 and share < 1 and bool(bdtrc(count - 1, rows, share) < CHANCE)
