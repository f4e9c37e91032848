"""All that we need of Snakemake beyond its rule language. No other file looks into it."""

from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any

from envs.environment import SetupError

#: Earlier releases take only one priority for all the jobs of a rule.
HAS_JOB_PRIORITIES = [int(part) for part in version("snakemake").split(".")[:2]] >= [9, 19]

#: Where Snakemake's `workflow` keeps each attribute of a `Command`.
_ATTRIBUTES = {
    "config_words": "config_settings.config_args",
    "config_files": "configfiles",
    "forces_all": "dag_settings.forceall",
    "forced_rules": "dag_settings.forcerun",
    "executor": "executor_plugin",  # none, for an option that only looks, such as --report
    "is_dry_run": "dryrun",
    "is_touch": "touch",
    "is_local": "local_exec",
    "cores": "resource_settings.cores",
    "_deployment": "deployment_settings.deployment_method",
    "_jobs_to_run": "dag.needrun_jobs",
    "_rate_limit": "scheduler.job_rate_limiter",
}


class Command:
    """What the user has asked of Snakemake, and what that has decided."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    def __getattr__(self, name: str) -> Any:
        try:
            return attrgetter(_ATTRIBUTES[name])(self._workflow)
        except AttributeError:
            raise SetupError(
                f"Snakemake {version('snakemake')} has no `workflow.{_ATTRIBUTES[name]}`, which "
                "we need. `./run snakemake` runs the release that we have tested."
            ) from None

    def uses_conda(self) -> bool:
        return any(method.name == "CONDA" for method in self._deployment)

    def conda_python(self) -> Path:
        jobs = self._jobs_to_run(exclude_finished=False)
        return next(Path(job.conda_env.address, "bin/python") for job in jobs if job.conda_env)

    def files_to_make(self) -> set[str]:
        return {
            str(file) for job in self._jobs_to_run(exclude_finished=False) for file in job.output
        }

    def lift_default_rate_limit(self) -> None:
        """No option does. Under it, each finished job leaves a timer that wakes the scheduler."""
        if (limit := self._rate_limit) and (limit.max_jobs, limit.timespan) == (100, 1):
            self._workflow.scheduler.job_rate_limiter = None
