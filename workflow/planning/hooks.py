"""What happens before the first job and after the last, and what the user is told then."""

import atexit
import json
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from dtp.records.files import write_text
from dtp.trainer.setting import SettingsError
from envs.environment import ensure, has_nvidia_driver, python_path
from workflow.planning.estimate import summary
from workflow.planning.plan import Plan
from workflow.planning.rule_inputs import RuleInputs, exit_on_user_error
from workflow.receipts import FAILURES, Job, force, read_receipt
from workflow.running.devices import GPU_REMEDY, Gpu, find_gpu
from workflow.running.gpus import wants_gpu


@exit_on_user_error()
def start(inputs: RuleInputs) -> None:
    command, due = inputs.command, _due(inputs)
    for plan in inputs.plans.values():
        try:
            write_text(plan.stamp(".writable"), ".")
        except OSError as error:
            raise SettingsError(
                f"Cannot write to {plan.folder} ({error.strerror}). Make room there, or name "
                "another folder with --config results=FOLDER."
            ) from None
    if not command.uses_conda():
        ensure()
    if command.is_touch():
        if due:
            _run(inputs, inputs.python("workflow.accept"), json.dumps([*map(asdict, due)]))
        return
    for key, value in ("device", "cuda"), ("precision", "tf32"):
        if due and inputs.config.get(key) == value:
            _require_gpu(inputs, f"{key}={value}")
    for job in due:
        if job.kind in inputs.orders.forced_kinds:
            force(job)
    command.lift_default_rate_limit()
    _summarise(inputs)


def after_dry_run(inputs: RuleInputs) -> None:
    if inputs.asked and inputs.command.is_dry_run():
        _summarise(inputs)


@exit_on_user_error()
def finish(inputs: RuleInputs) -> None:
    """Snakemake draws nothing that waits for a failed job, so that is drawn here."""
    read_receipt.cache_clear()
    said: list[str] = []
    jobs: dict[str, Job] = {}
    for plan in inputs.plans.values():
        waited = {name: plan.waits_for(name) for of, name in inputs.asked if of is plan}
        jobs |= {job.name: job for each in waited.values() for job in each}
        failed = {job.name for job in jobs.values() if read_receipt(job).status in FAILURES}
        if held_up := [name for name in waited if failed & {job.name for job in waited[name]}]:
            print("Drawing the outputs from what has finished.", file=sys.stderr, flush=True)
            _run(inputs, inputs.draw_command(plan.preset, *held_up))
        said += [f"Note: {note}" for note in plan.selection.notes()]
        if "report" in waited and plan.stamp("report").exists():
            said.append(f"Open {plan.files('report')[0]}")
    if said := said + _advice(list(jobs.values())):
        atexit.register(print, "", *said, sep="\n", file=sys.stderr)  # after Snakemake's own


def _due(inputs: RuleInputs) -> dict[Job, Plan]:
    """What was ordered, but for the jobs that an option such as --until leaves out."""
    made = inputs.command.files_to_make()
    groups = [ordered for file, ordered in inputs.orders.groups.items() if file in made]
    return {job: plan for plan, group in groups for job in group}


def _python(inputs: RuleInputs) -> Path:
    return inputs.command.conda_python() if inputs.command.uses_conda() else python_path()


def _run(inputs: RuleInputs, command: str, stdin: str = "") -> None:
    command = f'PATH={shlex.quote(str(_python(inputs).parent))}:"$PATH" {command}'
    subprocess.run(command, shell=True, input=stdin, text=True, check=False)


def _require_gpu(inputs: RuleInputs, asker: str) -> None:
    device, is_local = inputs.config.get("device"), inputs.command.is_local()
    if device == "cpu" or (device != "cuda" and not is_local):
        raise SettingsError(f"{asker} acts only on a GPU. Leave it out, or add device=cuda.")
    if is_local and not has_nvidia_driver():
        raise SettingsError(f"{asker} needs an NVIDIA driver, and there is none. Leave it out.")
    if is_local and (cause := find_gpu(_python(inputs)).problem):
        raise SettingsError(f"{asker} needs a GPU, but torch cannot use it: {cause}\n{GPU_REMEDY}")


def _summarise(inputs: RuleInputs) -> None:
    due, command = _due(inputs), inputs.command
    can_ask = command.is_local() and any(map(wants_gpu, due)) and _python(inputs).exists()
    gpu = find_gpu(_python(inputs)) if can_ask else Gpu()
    for plan in inputs.plans.values():
        jobs = [job for job in due if due[job] is plan]
        if said := summary(plan.jobs.experiment, jobs, command.cores(), gpu):
            print(f"\n{said}\n", file=sys.stderr, flush=True)


def _advice(jobs: list[Job]) -> list[str]:
    """What was not done, why, and what the user can do."""
    ended = Counter((read_receipt(j).status, j.key.dataset, read_receipt(j).reason) for j in jobs)
    lines = [
        f"{status.title()}: {dataset} ({count} {'job' if count == 1 else 'jobs'}). {reason}"
        for wanted in ("skipped", "failed", "missing")
        for (status, dataset, reason), count in sorted(ended.items())
        if status == wanted
    ]
    if any(status in FAILURES for status, _, _ in ended):
        lines.insert(0, "Not everything could be made. The same command tries the rest again.")
    return lines
