"""How numbers and lists are written, the same way in every output."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

ABSENT = "–"


class Bold(str):
    """A table's cell that stands out."""


def percent(share: float, spread: float | None = None, decimals: int = 1) -> str:
    """NaN stands for what was not measured, here and below."""
    parts = [part for part in (share, spread) if part is not None and not math.isnan(part)]
    return " ± ".join(f"{100 * part:.{decimals}f}" for part in parts) or ABSENT


def rate(fpr: float) -> str:
    """0.01 is "1%"."""
    return f"{100 * fpr:.2g}%" if fpr < 0.1 else f"{100 * fpr:.0f}%"


def level_name(level: float | str) -> str:
    return "tpr at the top" if isinstance(level, str) else f"tpr@{rate(level)}"


def level_phrase(level: float | str, lead_in: str = "an FPR of ") -> str:
    return "at the top" if isinstance(level, str) else f"at {lead_in}{rate(level)}"


def significant(value: float, unit: str = "") -> str:
    """Three significant digits, or all the digits before the point."""
    if math.isnan(value):
        return ABSENT
    return f"{value:,.0f}{unit}" if abs(value) >= 99.95 else f"{value:#.3g}{unit}"


def quantity(value: float | None, unit: str) -> str:
    """A claim's value: a "ratio", a "share", or a difference in "degrees" or "points"."""
    if value is None:
        return ABSENT
    value = round(value, 12)  # so that a tie rounds alike on every machine
    if unit == "ratio":
        return significant(value, "×")
    if unit == "share":
        return f"{value:.1%}"
    signed, sign = (f"{value:+.1f}", "°") if unit == "degrees" else (f"{100 * value:+.1f}", "")
    return (signed.replace("-", "−") if float(signed) else "0.0") + sign


def span(interval: tuple[float, float] | None, unit: str) -> str:
    return " to ".join(quantity(end, unit) for end in interval) if interval else ABSENT


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], separator: str = ", ") -> str:
    """Each item once, in order, without the empty ones."""
    return separator.join(filter(None, dict.fromkeys(map(str, items))))


def in_words(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(text: str) -> str:
    return text.rstrip(". \n") + "."


def setting_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()  # as `--config` takes it
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {setting_value(value)}" for key, value in values.items())


def hardware(facts: Mapping[str, Any]) -> str:
    machine = facts["hardware"]
    if machine["device"] != "cpu":
        text = str(machine["device"])
    else:
        text = f"{machine['cpu']}, {counted(machine['threads'], 'thread')}"
    if machine.get("processes", 1) > 1:
        text += f", {machine['processes']} processes"
    return text + (f" ({machine['note']})" if machine.get("note") else "")
