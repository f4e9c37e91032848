"""Hiding the analysed file's name and MD5 in a sandbox report, since both give the label away."""

import re
from pathlib import PureWindowsPath
from typing import Any

MASK = "sample"
_SHORT = 6  # the characters that an 8.3 name keeps


def masked(report: dict[str, Any]) -> dict[str, Any]:
    """A copy with `MASK` for the first process's file name and MD5, in every string and key."""
    target = report["processes"][0] if report["processes"] else {}
    pattern = _pattern(str(target.get("filename") or ""), str(target.get("md5") or ""))
    if pattern is None:
        return report
    known: dict[str, str] = {}

    def copy(value: Any) -> Any:
        if isinstance(value, str):
            if value not in known:
                known[value] = pattern.sub(MASK, value)
            return known[value]
        if isinstance(value, dict):
            return {known.get(key) or copy(key): copy(child) for key, child in value.items()}
        return [copy(item) for item in value] if isinstance(value, list) else value

    return dict(copy(report))


def _pattern(filename: str, md5: str) -> re.Pattern[str] | None:
    path = PureWindowsPath(filename)
    forms = []
    for stem in sorted({path.stem.lower(), md5.lower()} - {""}):
        if re.fullmatch(r"[0-9a-f]{32}", stem):
            # Nothing else looks like a hash, so it counts inside a word, and when cut short.
            forms += ["|".join(stem[:length] for length in range(32, _SHORT + 1, -1))]
        else:
            forms += [rf"(?<![^\W_]){re.escape(stem)}(?![^\W_])"]
        # Windows's short names: ABCDEF~1, and from the fifth alike AB12CD~1.
        forms += [rf"\b(?:{re.escape(stem[:_SHORT])}|{re.escape(stem[:2])}[0-9a-f]{{4}})~\d+"]
    if not forms:
        return None
    ending = rf"(?:{re.escape(path.suffix)}(?![a-z]))?" if path.suffix else ""
    return re.compile(f"(?:{'|'.join(forms)}){ending}", re.IGNORECASE)
