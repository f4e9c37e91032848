"""Progress as plain lines, which stay readable when several jobs share a terminal or a log."""

import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from dtp.trainer.checkpoints import Progress
from dtp.trainer.durations import rough_duration

SECONDS_BETWEEN_LINES = 20.0


def title(settings: Mapping[str, Any]) -> str:
    forms = {"dataset": "{}", "positive": "class {}", "method": "{}", "seed": "seed {}"}
    return " ".join(form.format(settings[key]) for key, form in forms.items() if key in settings)


def say(settings: Mapping[str, Any], message: str) -> None:
    print(f"[{title(settings)}] {message}", file=sys.stderr, flush=True)


def reporter(settings: Mapping[str, Any]) -> Callable[[Progress, int], None]:
    last: tuple[float, int] | None = None

    def report(progress: Progress, total: int) -> None:
        nonlocal last
        now = time.monotonic()
        if last is None:
            last = now, progress.steps
        elif now - last[0] >= SECONDS_BETWEEN_LINES:
            left = (total - progress.steps) * (now - last[0]) / (progress.steps - last[1])
            done = f"{progress.steps / total:.0%} of {total:,} steps"
            latest = _latest(progress, total // settings["epochs"])
            say(settings, f"{done}, about {rough_duration(left)} left; {latest}")
            last = now, progress.steps

    return report


def _latest(progress: Progress, steps_per_epoch: int) -> str:
    """The mean loss of the epoch so far, and the last test result, if there is one."""
    steps = progress.steps % steps_per_epoch
    loss = progress.epoch_loss / steps if steps else progress.history[-1]["loss"]
    tested = [epoch for epoch in progress.history if "tpr_at_0.01" in epoch][-1:]
    results = [f", test tpr@1% {100 * e['tpr_at_0.01']:.1f} at epoch {e['epoch']}" for e in tested]
    return f"loss {loss:.4g}" + "".join(results)
