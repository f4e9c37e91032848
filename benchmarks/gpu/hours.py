"""How long the preset `paper` would train at the measured paces."""

from itertools import product
from typing import Any

from data import DATASETS
from dtp.trainer.recipe import Recipe

STACKS = (1, 5, 10)  # which divide its ten seeds
FIVE = ("deeptoppush", "baseline", "patmat_np", "tfco", "ap_perf")
#: Over all the seeds. Reading the preset would need PyYAML, so a test holds these numbers to it.
#: EMBER's documents are batched on the CPU, so generated ones would say little about its pace.
EPOCHS = {
    **dict.fromkeys(product(("cifar100", "svhn", "fashion_mnist", "3a4"), FIVE), 10 * 200),
    **dict.fromkeys(product(["imagenet"], FIVE[:2]), 10 * 10),
    ("fashion_mnist", "tfco_authors"): 5 * 200,
}
_SAME_PACE = {"svhn": "cifar100", "tfco_authors": "tfco"}


def paper_hours(paces: list[dict[str, Any]], precision: str) -> dict[str, Any]:
    """For each `stack`. A method that cannot be stacked counts with its pace alone."""
    timed = {(p["network"], p["method"]): p["ms"] for p in paces if p["precision"] == precision}
    hours, left_out = dict.fromkeys((f"stack={size}" for size in STACKS), 0.0), ["ember"]
    for (dataset, method), epochs in EPOCHS.items():
        if ms := timed.get((_SAME_PACE.get(dataset, dataset), _SAME_PACE.get(method, method))):
            steps = epochs * (DATASETS[dataset].train_rows // Recipe().batch_size)
            for stack in hours:
                hours[stack] += steps * ms.get(stack, ms["stack=1"]) / 3.6e6
        else:
            left_out.append(f"{method} on {dataset}")
    best = min(hours, key=hours.__getitem__)
    return {"precision": precision, "hours": hours, "best": best, "not_counted": left_out}
