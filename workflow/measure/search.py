"""Choose a method's settings on a validation split of the training set."""

from pathlib import Path

from data.prepared import Prepared
from dtp.trainer.progress import say
from workflow.identity import digest
from workflow.measure import validation
from workflow.measure.grid_search import Point, Trial, on_edge, sort_key, walk
from workflow.measure.learner import JobSettings
from workflow.running.machine import Machine
from workflow.running.recording import Outcome


def measure(settings: JobSettings, data: Prepared, machine: Machine, folder: Path) -> Outcome:
    grid = settings["grid"]
    fixed = {key: value for key, value in settings.items() if key not in ("grid", "trials")}
    hardware = []

    def attempt(point: Point) -> Trial:
        # Each trial is a record of its own, so a longer or wider search trains only the new ones.
        place = folder.with_name(digest(validation.record_name(fixed | point, data)))
        facts = validation.recorded(fixed | point, data, machine, place)
        hardware.append(facts["hardware"])
        say(settings, f"{point}: {validation.verdict(facts)}")
        return {"settings": point, "status": facts["status"], "partial_auc": facts["partial_auc"]}

    trials = walk(grid, {key: settings[key] for key in grid}, settings["trials"], attempt)
    best = max(trials, key=sort_key)
    facts = {"trials": trials, "winner": best["settings"], "on_edge": on_edge(best, trials)}
    return Outcome({"hardware": hardware[-1], **facts}, best["status"])
