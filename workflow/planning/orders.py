"""The jobs that are due, as Snakemake is told of them.

A record cannot be a rule's output: its name needs the data and a search's winner, and Snakemake
deletes a job's outputs before it runs the job. So each group of jobs that is due gets an order, a
file that lasts as long as the command. The rule reads it, and leaves an empty file beside it.
"""

import json
import secrets
from collections.abc import Collection, Iterable
from dataclasses import asdict
from pathlib import Path

from workflow.planning.plan import Plan
from workflow.planning.resources import resources_of
from workflow.receipts import TIMINGS, Job, read_receipt

FOLDER = ".snakemake/orders"
#: Each has a folder of its own, since Snakemake remembers what it first saw in a folder.
ORDER = FOLDER + "/{command}/{preset}/{kind}/{dataset}/{method}.{seed}.{name}"


class Orders:
    def __init__(self, forced_kinds: Collection[str] = (), cores: int = 1) -> None:
        self.forced_kinds, self._cores = forced_kinds, cores
        self.folder = Path(FOLDER, secrets.token_hex(3))
        #: By the rule's output, and each after those that it needs.
        self.groups: dict[str, tuple[Plan, list[Job]]] = {}
        self._outputs: dict[str, str] = {}  # by the name of a job

    def place(self, plan: Plan, jobs: Iterable[Job]) -> list[str]:
        """Order those of the jobs that are due, and return the files that say they are done."""
        due = {job.name: job for job in jobs if self._is_due(job)}
        for job in due.values():
            if job.name not in self._outputs:
                self._write(plan, _group_of(plan, job))
        return list(dict.fromkeys(self._outputs[name] for name in due))

    def _is_due(self, job: Job) -> bool:
        if job.kind in self.forced_kinds or any(map(self._is_due, job.needs.values())):
            return True
        return not read_receipt(job).is_done

    def _write(self, plan: Plan, group: list[Job]) -> None:
        needs = self.place(plan, (need for job in group for need in job.needs.values()))
        names = {"command": self.folder.name, "preset": plan.preset, "name": group[0].name}
        key = group[0].key
        key = key._replace(method="all") if key.kind in ("dataset", *TIMINGS) else key
        folder = Path(ORDER.format(**key._asdict(), **names))
        folder.mkdir(parents=True)
        order = {"jobs": [*map(asdict, group)], "needs": needs}
        order |= resources_of(plan, group, self._cores)
        (folder / "order.json").write_text(json.dumps(order), encoding="utf-8")
        self.groups[f"{folder}/done"] = plan, group
        self._outputs |= {job.name: f"{folder}/done" for job in group}


def _group_of(plan: Plan, job: Job) -> list[Job]:
    if job.kind in TIMINGS:  # the methods of one table take turns
        return [plan.jobs[key] for key in plan.jobs.keys(job.kind, [job.key.dataset])]
    return [job]
