"""A column of labels, or of flags, as a mask."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dtp.detector.tables.source import quoted
from dtp.detector.tables.table import Table, distinct, trimmed, unescaped
from dtp.hmil.folding import fold

#: Whether a label is positive, by its canonical spelling.
MEANINGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "positive", "pos", "+"), True),
    **dict.fromkeys(("0", "-1", "false", "f", "no", "n", "negative", "neg", "-"), False),
}


def canonical(text: str) -> str:
    """One spelling for a value: folded, and 1 for 1.0, +1 and 1,00."""
    text = fold(text).replace("\u2212", "-")
    whole = re.fullmatch(r"\+?(-?\d+)([.,]0+(e\+?0+)?)?", text)
    return whole[1] if whole else text


def read_labels(
    table: Table,
    name: str,
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    needs_positives: bool = True,
) -> NDArray[np.bool_]:
    """Which rows are positive. If the labels of one class are given, all others make the other."""
    values, positions = _values(table, name, "label")
    counts: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(positions), strict=True):
        counts[value] += int(count)
    found = ", ".join(f"{quoted(value)} ({n:,})" for value, n in counts.most_common(6))
    found += f" and {len(counts) - 6:,} more" if len(counts) > 6 else ""
    remedy = f"pass {table.source.option('positive')} or {table.source.option('negative')} VALUE..."
    self_evident = counts.keys() <= MEANINGS.keys() and not {"0", "-1"} <= counts.keys()
    self_evident &= len({MEANINGS.get(value) for value in counts}) == min(len(counts), 2)

    def among(labels: Sequence[str], must_occur: bool) -> NDArray[np.bool_]:
        chosen = np.zeros(len(values), bool)
        for label in map(canonical, unescaped(trimmed(labels)).to_pylist()):
            synonyms = self_evident and label in MEANINGS  # as yes is of 1
            same = [MEANINGS[v] == MEANINGS[label] if synonyms else v == label for v in values]
            if must_occur and not any(same):
                raise table.source.error(f"no label is {label!r}; choose from {found}", column=name)
            chosen |= same
        return chosen[positions]

    if positive or negative:
        chosen = among(positive, needs_positives or len(counts) > 1)
        others = among(negative, must_occur=True)
        if positive and negative and (unclear := chosen == others).any():
            raise table.error_at(unclear, name, "{} is given for both classes or for none", remedy)
        chosen = ~others if negative else chosen
        if len(counts) > 2 and not (positive and negative):
            rest = "positive" if negative else "negative"
            table.source.note(f"of the labels {found}, those not given count as {rest}")
    elif self_evident:
        chosen = among(["1"], must_occur=False)
    else:
        rarest = np.array([value == counts.most_common()[-1][0] for value in values])
        problem = f"it is not clear which of {found} is positive; this row has {{}}"
        raise table.error_at(rarest[positions], name, problem, f"{remedy}, or correct the labels")
    if chosen.all() or (needs_positives and not chosen.any()):
        raise table.source.error(
            f"every label is {found}, which make one class; add rows of the other", column=name
        )
    return chosen


def read_flags(table: Table, name: str) -> NDArray[np.bool_]:
    values, positions = _values(table, name, "flag")
    unknown = np.array([value not in MEANINGS for value in values])
    if unknown.any():
        raise table.error_at(unknown[positions], name, "{} is not a flag", "write 0 or 1")
    return np.array([MEANINGS[value] for value in values])[positions]


def _values(table: Table, name: str, what: str) -> tuple[list[str], NDArray[np.int64]]:
    texts, positions = distinct(unescaped(table.cells(name)))
    if "" in texts:
        raise table.error_at(positions == texts.index(""), name, f"{{}} is no {what}")
    return [canonical(text) for text in texts], positions
