"""Hiding the analysed file's name and MD5 in a sandbox report, since both give the label away."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import PureWindowsPath
from typing import Any

MASK = "sample"
_SHORT = 6  # the characters that an 8.3 name keeps


def masked(report: dict[str, Any]) -> dict[str, Any]:
    """A copy with `MASK` for the first process's file name and MD5, in every string."""
    target = report["processes"][0] if report["processes"] else {}
    filename, md5 = (str(target.get(key) or "") for key in ("filename", "md5"))
    # A file called "calls.exe" must not rename the report's keys, so they lose only the MD5.
    mask, mask_key = _masker(filename, md5), _masker("", md5)

    def copy(value: Any) -> Any:
        if isinstance(value, str):
            return mask(value)
        if isinstance(value, dict):
            return {mask_key(key): copy(child) for key, child in value.items()}
        return [copy(item) for item in value] if isinstance(value, list) else value

    return dict(copy(report))


def _masker(filename: str, md5: str) -> Callable[[str], str]:
    path = PureWindowsPath(filename)
    forms = []
    for stem in sorted({path.stem.lower(), md5.lower()} - {""}):
        if re.fullmatch(r"[0-9a-f]{32}", stem):
            # Nothing else looks like a hash, so it counts inside a word, and when cut short.
            forms += [stem[:8] + "".join(f"(?:{digit}" for digit in stem[8:]) + ")?" * 24]
        else:
            forms += [rf"(?<![^\W_]){re.escape(stem)}(?![^\W_])"]
        # Windows's short names: ABCDEF~1, and from the fifth alike AB12CD~1.
        forms += [rf"\b(?:{re.escape(stem[:_SHORT])}|{re.escape(stem[:2])}[0-9a-f]{{4}})~\d+"]
    if not forms:
        return str
    ending = rf"(?:{re.escape(path.suffix)}(?![a-z]))?" if path.suffix else ""
    pattern = re.compile(f"(?:{'|'.join(forms)}){ending}", re.IGNORECASE)
    return cache(partial(pattern.sub, MASK))
