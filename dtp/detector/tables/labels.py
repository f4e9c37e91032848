"""A column of labels, or of flags, as a mask."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from dtp.detector.tables.formulas import unescaped
from dtp.detector.tables.source import quoted
from dtp.detector.tables.table import Table, distinct, trimmed
from dtp.hmil.folding import fold

_MEANINGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "positive", "pos", "+"), True),
    **dict.fromkeys(("0", "-1", "false", "f", "no", "n", "negative", "neg", "-"), False),
}


def canonical(text: str) -> str:
    """One spelling for a value: folded, and 1 for 1.0, +1 and 1,00."""
    text = fold(text).replace("\u2212", "-")
    whole = re.fullmatch(r"\+?(-?\d+)([.,]0+(e\+?0+)?)?", text)
    return whole[1] if whole else text


def meaning_of(label: str) -> bool | None:
    """Whether a label such as yes or 0 is positive, or None if it does not say."""
    return _MEANINGS.get(canonical(label))


def read_labels(table: Table, name: str, positive: str | None = None) -> NDArray[np.bool_]:
    """Which rows are positive. Every row needs a label, and both classes a row."""
    values, positions = _values(table, name, "label")
    counts: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(positions), strict=True):
        counts[value] += int(count)
    found = ", ".join(f"{quoted(value)} ({n:,})" for value, n in counts.most_common(6))
    found += f" and {len(counts) - 6:,} more" if len(counts) > 6 else ""
    meanings = {_MEANINGS.get(value) for value in values}
    self_evident = meanings == {True, False} and not {"0", "-1"} <= counts.keys()
    option = table.source.option("positive")

    if len(counts) == 1:
        raise table.source.error(
            f"every label is {found}; add rows of the other class", column=name
        )
    if positive is None and self_evident:
        chosen = [_MEANINGS[value] for value in values]
    elif positive is None and len(counts) == 2:
        problem = f"it is not clear which of {found} is positive; pass {option} VALUE"
        raise table.source.error(problem, column=name)
    elif positive is None:
        rarest = np.array([value == counts.most_common()[-1][0] for value in values])
        problem = f"the labels take {len(counts):,} values, not two: {found}; this row has {{}}"
        remedy = f"correct the labels, or pass {option} VALUE to set one against all others"
        raise table.error_at(rarest[positions], name, problem, remedy)
    elif self_evident and (meant := canonical(positive)) in _MEANINGS:
        chosen = [_MEANINGS[value] == _MEANINGS[meant] for value in values]
    else:
        chosen = [value == canonical(_bare(positive)) for value in values]
        if not any(chosen):
            problem = f"no label is {positive!r}; give {option} one of {found}"
            raise table.source.error(problem, column=name)
        if len(counts) > 2:
            table.source.note(f"of the labels {found}, all but {positive!r} count as negative")
    return np.array(chosen)[positions]


def read_flags(table: Table, name: str) -> NDArray[np.bool_]:
    values, positions = _values(table, name, "flag")
    unknown = np.array([value not in _MEANINGS for value in values])
    if unknown.any():
        raise table.error_at(unknown[positions], name, "{} is not a flag", "write 0 or 1")
    return np.array([_MEANINGS[value] for value in values])[positions]


def _bare(label: str) -> str:
    return str(unescaped(trimmed([label]))[0].as_py())


def _values(table: Table, name: str, what: str) -> tuple[list[str], NDArray[np.int64]]:
    texts, positions = distinct(unescaped(table.cells(name)))
    if "" in texts:
        missing = positions == texts.index("")
        raise table.error_at(missing, name, f"{{}} is no {what}", "fill it in, or delete the row")
    return [canonical(text) for text in texts], positions
