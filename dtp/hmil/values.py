"""What a JSON scalar means: a finite number, or a text."""

import json
import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp.hmil.folding import fold, without_full_stop

Value = float | str

TRIGRAM_BUCKETS = 2053

# Without leading zeros, which mark a code. `float` alone would also take "1_0" and "infinity".
_NUMBER = re.compile(r"\s*[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)


def canonical(scalar: Any) -> Value:
    """Read 3, 3.0 and "3" alike. Null, booleans, infinities, NaN, [] and {} become their JSON."""
    if isinstance(scalar, str):
        if not _NUMBER.fullmatch(scalar):
            return str(scalar)
    elif isinstance(scalar, np.generic) and scalar.dtype.kind in "biuf":
        return canonical(scalar.item())
    elif scalar is None or isinstance(scalar, bool | list | dict):
        return json.dumps(scalar)
    elif not isinstance(scalar, int | float):
        raise ValueError(
            f"a document holds a {type(scalar).__name__}, which JSON does not have; "
            "convert it to a dict, a list, a string or a number"
        )
    try:
        number = float(scalar) + 0.0  # the sum turns -0.0 into 0.0
    except OverflowError:
        number = math.inf if int(scalar) > 0 else -math.inf
    return number if math.isfinite(number) else json.dumps(number)


def _folded(scalar: Any) -> Value:
    """As `canonical`, but with text folded, and without a full stop after a single word."""
    value = canonical(fold(scalar) if isinstance(scalar, str) else scalar)
    return without_full_stop(value.lower()) if isinstance(value, str) else value


def _key(key: Any) -> str:
    if not isinstance(key, str):
        raise ValueError(f"the keys of JSON are strings, but one is {key!r}; convert it")
    return key


class Spelling(NamedTuple):
    """How a schema reads keys and scalars."""

    key: Callable[[Any], str]
    value: Callable[[Any], Value]


EXACT = Spelling(_key, canonical)
FOLDED = Spelling(lru_cache(4096)(lambda key: fold(_key(key))), _folded)


def compressed(items: list[Any]) -> NDArray[np.float64]:
    """A list as a vector on a scale that tames heavy tails. What is no finite number is NaN."""
    try:
        plain = np.array(items, np.float64) if set(map(type, items)) <= {int, float} else None
    except OverflowError:
        plain = None
    if plain is None:
        values = ("" if isinstance(item, list | dict) else canonical(item) for item in items)
        plain = np.array([math.nan if isinstance(value, str) else value for value in values])
    return np.arcsinh(np.where(np.isfinite(plain), plain, np.nan))


def trigrams(text: str) -> tuple[list[int], list[float]]:
    """The buckets of a text's byte trigrams, and their damped counts as a unit vector."""
    # UTF-8 never has the two bytes that mark the ends.
    padded = b"\xfe\xfe" + text.encode(errors="surrogatepass") + b"\xff\xff"
    codes = np.frombuffer(padded, np.uint8).astype(np.int32)
    counts = np.bincount((codes[:-2] << 16 | codes[1:-1] << 8 | codes[2:]) % TRIGRAM_BUCKETS)
    buckets = np.flatnonzero(counts)
    return buckets.tolist(), np.sqrt(counts[buckets] / (len(codes) - 2)).tolist()
