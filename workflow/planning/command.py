"""All that we need of Snakemake beyond its rule language. No other file looks into it."""

import os
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any

from envs.environment import SetupError

#: Earlier releases take only one priority for all the jobs of a rule.
HAS_JOB_PRIORITIES = [int(part) for part in version("snakemake").split(".")[:2]] >= [9, 19]


class Command:
    """What the user has asked of Snakemake, and what that has decided."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    def typed_config(self) -> dict[str, str]:
        return dict(word.split("=", 1) for word in self._read("config_settings.config_args"))

    def config_files(self) -> list[str]:
        return [os.path.relpath(path) for path in self._read("configfiles")]

    def forces(self, rule: str) -> bool:
        return self._read("dag_settings.forceall") or rule in self._read("dag_settings.forcerun")

    def is_dry_run(self) -> bool:
        return bool(self._read("dryrun"))

    def is_touch(self) -> bool:
        return bool(self._read("touch"))

    def is_local(self) -> bool:
        return bool(self._read("local_exec"))

    def cores(self) -> int:
        """Those that the jobs share. On a cluster they share none."""
        return int(self._read("resource_settings.cores") or 1) if self.is_local() else 1

    def uses_conda(self) -> bool:
        methods = self._read("deployment_settings.deployment_method")
        return any(method.name == "CONDA" for method in methods)

    def conda_python(self) -> Path:
        job = next(job for job in self._read("dag.jobs") if job.conda_env)
        return Path(job.conda_env.address, "bin/python")

    def files_to_make(self) -> set[str]:
        jobs = self._read("dag.needrun_jobs")(exclude_finished=False)
        return {str(file) for job in jobs for file in job.output}

    def lift_default_rate_limit(self) -> None:
        """Our jobs never come near it, and no option turns it off.

        Under a limit, each finished job leaves a timer that wakes the scheduler every second.
        After a hundred jobs, that takes most of a core.
        """
        limit = self._read("scheduler.job_rate_limiter")
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            self._workflow.scheduler.job_rate_limiter = None

    def _read(self, name: str) -> Any:
        try:
            return attrgetter(name)(self._workflow)
        except AttributeError:
            raise SetupError(
                f"Snakemake {version('snakemake')} has no `workflow.{name}`, which this workflow "
                "needs. `./run snakemake` runs the release that it was tested with."
            ) from None
