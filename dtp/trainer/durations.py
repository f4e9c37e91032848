"""Durations, as a person would say them."""

_UNITS = (("days", 86_400), ("hours", 3_600), ("minutes", 60))


def rough_duration(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
