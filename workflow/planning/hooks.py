"""What happens before the first job and after the last, and what the user is told then."""

import atexit
import json
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

from dtp.trainer.setting import SettingsError
from envs.environment import ensure, python_path
from workflow.planning.estimate import summary
from workflow.planning.rule_inputs import RuleInputs, exit_on_user_error
from workflow.receipts import FAILURES, Job, force, read_receipt
from workflow.running.devices import GPU_REMEDY, Gpu, find_gpu
from workflow.running.gpus import wants_gpu


@exit_on_user_error()
def start(inputs: RuleInputs) -> None:
    command, due = inputs.command, [job for group in _due(inputs) for job in group]
    if not command.uses_conda():
        ensure()
    if command.is_touch:
        if due:
            _run(inputs, inputs.python("workflow.accept"), json.dumps(due, default=vars))
        return
    for key, value in ("device", "cuda"), ("precision", "tf32"):
        if due and inputs.config.get(key) == value and (cause := _why_no_gpu(inputs)):
            raise SettingsError(f"{key}={value} needs a GPU, but {cause}")
    for job in due:
        if job.kind in inputs.orders.forced_kinds:
            force(job)
    command.lift_default_rate_limit()
    _summarise(inputs)


def after_dry_run(inputs: RuleInputs) -> None:
    if inputs.asked and inputs.command.is_dry_run:
        _summarise(inputs)


@exit_on_user_error()
def finish(inputs: RuleInputs) -> None:
    """Snakemake draws nothing that waits for a failed job, so that is drawn here."""
    read_receipt.cache_clear()
    jobs = {job for plan, name in inputs.asked for job in plan.waits_for(name)}
    if any(read_receipt(job).status in FAILURES for job in jobs):
        print("Drawing the outputs from what has finished.", file=sys.stderr, flush=True)
        for preset, plan in inputs.plans.items():
            names = [name for of, name in inputs.asked if of is plan and not plan.is_drawn(name)]
            _run(inputs, inputs.draw_command(preset, *names))
    said = [f"Note: {note}" for plan in inputs.plans.values() for note in plan.selection.notes()]
    drawn = [plan for plan, name in inputs.asked if name == "report" and plan.stamp(name).exists()]
    said += [f"Open {plan.files('report')[0]}" for plan in drawn]
    if said := said + _advice(jobs):
        atexit.register(print, "", *said, sep="\n", file=sys.stderr)  # after Snakemake's own


def _due(inputs: RuleInputs) -> list[list[Job]]:
    """What was ordered, but for the jobs that an option such as --until leaves out."""
    made = inputs.command.files_to_make()
    return [group for file, group in inputs.orders.groups.items() if file in made]


def _python(inputs: RuleInputs) -> Path:
    return inputs.command.conda_python() if inputs.command.uses_conda() else python_path()


def _run(inputs: RuleInputs, command: str, stdin: str = "") -> None:
    command = f'PATH={shlex.quote(str(_python(inputs).parent))}:"$PATH" {command}'
    subprocess.run(command, shell=True, input=stdin, text=True, check=False)


def _why_no_gpu(inputs: RuleInputs) -> str:
    device, is_local = inputs.config.get("device", "auto"), inputs.command.is_local
    if device == "cpu" or not is_local:
        return "" if device == "cuda" else f"device={device} gets none. Try device=cuda."
    if (gpu := find_gpu(_python(inputs))).problem:
        return f"torch cannot use it: {gpu.problem}\n{GPU_REMEDY}"
    return "" if gpu.name else "there is no NVIDIA driver. Leave it out."


def _summarise(inputs: RuleInputs) -> None:
    due = _due(inputs)
    is_wanted = inputs.command.is_local and any(wants_gpu(group[0]) for group in due)
    can_ask = is_wanted and _python(inputs).exists()
    if said := summary(due, inputs.orders.cores, find_gpu(_python(inputs)) if can_ask else Gpu()):
        print(f"\n{said}\n", file=sys.stderr, flush=True)


def _advice(jobs: set[Job]) -> list[str]:
    """What was not done, why, and what the user can do."""
    ended = Counter((read_receipt(j).status, j.key.dataset, read_receipt(j).reason) for j in jobs)
    lines = [
        f"{status.title()}: {dataset} ({count} {'job' if count == 1 else 'jobs'}). {reason}"
        for (status, dataset, reason), count in sorted(ended.items(), reverse=True)
        if status in ("skipped", *FAILURES)
    ]
    if any(status in FAILURES for status, _, _ in ended):
        lines.insert(0, "Not everything could be made. The same command tries the rest again.")
    return lines
