"""What a job asks of the machine or the cluster, and when its turn comes."""

from pathlib import Path
from typing import Any

from data.files.footprint import left_to_download_mb
from workflow.methods import METHODS
from workflow.planning.dag import Dag
from workflow.planning.estimate import core_seconds
from workflow.receipts import Job
from workflow.running.gpus import frameworks

MOST_THREADS = 8  # a batch of 32 gains nothing from more
DAY = 24 * 60
_LAST_SEED = 10_000


class Demands:
    def __init__(self, dag: Dag) -> None:
        self._dag, self._workflow = dag, dag.workflow

    def priority(self, wildcards: Any) -> int:
        """The cheapest dataset first; within it, seed 1 of every method before seed 2."""
        datasets = list(self._dag.plan(wildcards.preset).jobs.experiment.datasets)
        early = wildcards.kind in ("dataset", "run", "search")
        turn = min(int(wildcards.seed), _LAST_SEED) if early else _LAST_SEED
        return (len(datasets) - datasets.index(wildcards.dataset)) * (_LAST_SEED + 1) - turn

    def threads(self, wildcards: Any) -> int:
        """One thread a job is the most efficient, so a job gets more only if cores would idle.

        It counts the planned runs and not the unfinished ones, so a resumed run keeps its threads.
        """
        plan = self._dag.plan(wildcards.preset)
        runs = len(plan.selection.local("run", plan.selection.datasets)) * (1 + len(plan.cells))
        share = min(MOST_THREADS, self.cores() // max(1, runs))
        return max(share, self._processes(self._dag.job(wildcards)))

    def cores(self, wildcards: Any = None) -> int:
        try:
            return int(self._workflow.cores) if self.is_local() else 1
        except Exception:  # Snakemake's own, for `--summary` or `--dag` without `--cores`
            return 1

    def gpus(self, wildcards: Any) -> int:
        """What to ask a cluster for. On one machine, jobs share its GPUs by themselves."""
        job = self._dag.job(wildcards)
        return self._processes(job) if frameworks(job) and job.place["device"] == "cuda" else 0

    def memory_mb(self, wildcards: Any) -> int:
        job, experiment = self._dag.job(wildcards), self._dag.plan(wildcards.preset).jobs.experiment
        large = experiment.datasets[wildcards.dataset].train_rows > 30_000
        small = experiment.general["smoke"] or wildcards.dataset == "fashion_mnist"
        others = 1_500 * len(job.members[1:])  # they share the mapped dataset
        return (8_000 if large and not small else 2_500) * self._processes(job) + others

    def minutes(self, wildcards: Any) -> int:
        """A generous limit for a cluster. What outlasts it resumes in the next command."""
        jobs, job = self._dag.plan(wildcards.preset).jobs, self._dag.job(wildcards)
        if job.kind == "dataset":
            left = left_to_download_mb(wildcards.dataset, Path(job.place["resources"]))
            if left != 0 and not job.settings["smoke"]:  # a mirror may be as slow as it likes
                return DAY
            return 30 + jobs.experiment.datasets[wildcards.dataset].train_rows // 2_000
        return min(DAY, 30 + round(3 * core_seconds(jobs, job, cores=1) / 60))

    def is_local(self) -> bool:
        plugin = self._workflow.executor_plugin
        return not (
            self._workflow.remote_exec or (plugin and plugin.common_settings.non_local_exec)
        )

    def _processes(self, job: Job) -> int:
        shared = job.kind == "run" and METHODS[job.key.method].framework == "torch"
        return int(job.place["processes"]) if shared else 1
