"""What happens before the first job and after the last, and what the user is told then."""

import atexit
import json
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dtp.records.files import write_text
from dtp.trainer.setting import SettingsError
from envs.environment import ensure, has_nvidia_driver, python_path
from workflow.planning.dag import Dag, exit_on_user_error
from workflow.planning.demands import Demands
from workflow.planning.estimate import summary
from workflow.receipts import FAILURES, Job, read_receipt
from workflow.running.devices import REMEDIES, probe_gpus
from workflow.running.gpus import frameworks


class Hooks:
    def __init__(self, dag: Dag, demands: Demands) -> None:
        self._dag, self._demands, self._workflow = dag, demands, dag.workflow
        self._last_words: list[str] = []
        atexit.register(self._say_last_words)  # after Snakemake's own

    @exit_on_user_error()
    def start(self) -> None:
        dag, due = self._dag, self._due()
        insists = dag.config.get("device") == "cuda" and self._demands.is_local()
        if insists and not has_nvidia_driver():
            raise SettingsError("device=cuda needs an NVIDIA driver; try device=auto.")
        for plan in dag.plans.values():
            try:
                write_text(plan.stamp(".writable"), ".")
            except OSError as error:
                raise SettingsError(
                    f"Cannot write to {plan.jobs.folder} ({error.strerror}). Make room there, or "
                    "name another folder with --config results=FOLDER."
                ) from None
        if not dag.in_conda:
            ensure()
        jobs = [each for job in due.values() for each in (*job.members, job)]
        if self._workflow.touch:
            jobs.sort(
                key=lambda job: (job.kind != "dataset", job.kind != "search", job.kind != "run")
            )
            if jobs:
                self._run(f"{dag.python()} -m workflow.accept", json.dumps([*map(asdict, jobs)]))
            return
        for job in jobs:
            job.failure_file.unlink(missing_ok=True)
        for planned, job in due.items():
            if planned.rule in self._workflow.dag.forcerules or job.receipt in dag.forced_by_user:
                write_text(job.force_file, "")
        self._lift_default_rate_limit()
        print(self._summary(), file=sys.stderr, end="", flush=True)

    def _lift_default_rate_limit(self) -> None:
        """Our jobs never come near it, and no option of Snakemake's turns it off.

        Under a limit, each finished job leaves a timer that wakes the scheduler every second.
        After a hundred jobs, that takes most of a core.
        """
        scheduler = self._workflow.scheduler
        limit = scheduler.job_rate_limiter
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            scheduler.job_rate_limiter = None

    @exit_on_user_error()
    def finish(self) -> None:
        """Snakemake draws nothing that waits for a failed job, so that is drawn here."""
        read_receipt.cache_clear()
        jobs: set[Job] = set()
        said = []
        for plan in self._dag.plans.values():
            names = list(dict.fromkeys(name for of, name in self._dag.asked if of is plan))
            jobs |= {job for name in names for job, _ in plan.sources(name).local}
            held_up = [
                name
                for name in names
                if any(read_receipt(job).status in FAILURES for job in plan.waits_for(name))
            ]
            if held_up:
                print("Drawing the outputs from what has finished.", file=sys.stderr, flush=True)
                self._run(self._dag.drawing(plan, held_up))
            said += [f"Note: {note}" for note in plan.selection.notes()]
            if "report" in held_up or ("report" in names and plan.stamp("report").exists()):
                said.append(f"Open {plan.files('report')[0]}")
        self._last_words = said + ([] if self._dag.config.get("partial") else _advice(jobs))

    def _due(self) -> dict[Any, Job]:
        """By Snakemake's job, ours."""
        planned = self._workflow.dag.needrun_jobs(exclude_finished=False)
        return {
            job: self._dag.job(job.wildcards) for job in planned if "kind" in job.wildcards_dict
        }

    def _python(self) -> Path:
        in_conda = (job.conda_env for job in self._workflow.dag.jobs if self._dag.in_conda)
        return next((Path(env.address, "bin/python") for env in in_conda if env), python_path())

    def _run(self, command: str, stdin: str = "") -> None:
        command = f'PATH={shlex.quote(str(self._python().parent))}:"$PATH" {command}'
        subprocess.run(command, shell=True, input=stdin, text=True, check=False)

    def _summary(self) -> str:
        due, cores, text = self._due(), self._demands.cores(), ""
        for preset, plan in self._dag.plans.items():
            jobs = [due[job] for job in due if job.wildcards.preset == preset]
            here = set[str]().union(*map(frameworks, jobs)) if self._demands.is_local() else set()
            probes = probe_gpus(here, self._python(), may_build=not self._workflow.dryrun)
            insists = self._dag.config.get("device") == "cuda" and not self._workflow.dryrun
            if insists and "torch" in probes and (cause := probes["torch"].problem):
                raise SettingsError(f"torch cannot use the GPU: {cause}\n{REMEDIES['torch']}")
            text += f"\n{said}\n\n" if (said := summary(plan.jobs, jobs, cores, probes)) else ""
        return text

    def _say_last_words(self) -> None:
        if self._workflow.dryrun and self._dag.plans:
            print(self._summary(), file=sys.stderr, end="")
        elif self._last_words:
            print("", *self._last_words, sep="\n", file=sys.stderr)


def _advice(jobs: set[Job]) -> list[str]:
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
