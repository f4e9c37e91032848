"""Which runs train together, in one job."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from data import DATASETS
from workflow.identity import digest
from workflow.receipts import Job
from workflow.running.devices import Card, visible_cards
from workflow.running.gpus import WORKING_MB, wants_gpu

MOST_RUNS = 100  # more gain little, and a failure or a time limit would hit them all
ASSUMED_CARD = Card("", "", 16_000)  # of a cluster's node, which planning cannot see
_visible_cards = cache(visible_cards)


def stacks(runs: Sequence[Job], cores: int, is_local: bool) -> Iterator[list[Job]]:
    """Runs that differ only in their seed or their class, in groups of about one size."""
    alike = defaultdict(list)
    for job in runs:
        alike[digest({**job.settings, "seed": 0, "positive": 0})].append(job)
    for jobs in alike.values():
        most = jobs[0].place["stack"] or _default_size(jobs[0], len(runs), cores, is_local)
        count = len(jobs) if jobs[0].processes > 1 else math.ceil(len(jobs) / most)
        for i in range(count):
            yield jobs[len(jobs) * i // count : len(jobs) * (i + 1) // count]


def is_small(job: Job) -> bool:
    """Whether its inputs are vectors, so that a step's time is mostly Python's."""
    data, listed = job.needs["dataset"].settings, DATASETS.get(job.key.dataset)
    is_own_table = data["module"] == "data.own" and data["kind"] == "arrays"
    return bool(data["options"].get("backbone") or is_own_table or (listed and listed.step_ms <= 1))


def _default_size(job: Job, runs: int, cores: int, is_local: bool) -> int:
    """As many as leave a job for each core, or for each card, and as fit into a card's memory."""
    data = job.needs["dataset"].settings
    on_node = [ASSUMED_CARD] if job.place["device"] == "cuda" else []
    cards = (_visible_cards() if is_local else on_node) if wants_gpu(job) else []
    if cards and data["kind"] == "arrays":
        inputs_mb = getattr(DATASETS.get(job.key.dataset), "prepared_mb", 0) or 0
        room = min(card.memory_mb for card in cards) / 2 - WORKING_MB - inputs_mb
        return int(max(1, min(MOST_RUNS, math.ceil(runs / len(cards)), room / run_mb(job))))
    # A convolution on a CPU gains little, and as jobs of their own such runs finish one by one.
    return min(MOST_RUNS, math.ceil(runs / cores)) if is_small(job) or data["smoke"] else 1


def run_mb(job: Job) -> float:
    """An allowance for one run's weights and activations."""
    starts = job.needs.get("search", job).settings.get("starts", [])
    batch_size = max(each.get("batch_size", 32) for each in (job.settings, *starts))
    return float(batch_size * len(job.settings.get("tasks", [0])) * (0.2 if is_small(job) else 4))
