"""Finished runs as one table: the one place where scores become metrics. It needs no torch."""

import math
from collections.abc import Iterable, Sequence
from os import PathLike
from os.path import normpath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtp.metrics import Ranks, allowed_false_positives
from dtp.records.files import read_versioned
from dtp.records.records import FACTS, read_facts, read_scores

#: An FPR, or "top": the paper's 1/n⁻.
Level = float | str
PAPER_LEVELS: tuple[Level, ...] = ("top", 0.01)
PARTIAL_AUC_FPR = 0.01
PARTIAL_AUC = f"pauc_{PARTIAL_AUC_FPR}"
#: The paper's, which a record does not name.
POSITIVE_CLASS = {"fashion_mnist": 0, "cifar100": 1, "svhn": 1}
_FIRST = ["dataset", "method", "positive", "seed"]
_PROVENANCE = ["caveat", "data_hash", "code_hash", "commit"]


def load_runs(folder: str | PathLike[str], fprs: Sequence[float] = ()) -> pd.DataFrame:
    """A row for each finished run under `folder`: its settings, its test metrics and its record.

    Each rate in `fprs` adds a column of the tpr there, beside `tpr_at_0.01`. The column
    `positive` is the class that was trained against the rest, or NA in a dataset without classes.
    """
    root = Path(folder)
    records = _records_under(root)
    if not records and not (root / "records").is_dir():
        raise FileNotFoundError(
            f"there are no records under {root}; give the results folder itself, which holds "
            "records/, or a folder under published/"
        )
    found = {record: facts for record in records if (facts := read_facts(record))["kind"] == "run"}
    settings = [facts["settings"] for facts in found.values()]
    names = list(dict.fromkeys([*_FIRST, *(name for each in settings for name in each)]))
    outcomes = run_table([(f, read_ranks(record, f)) for record, f in found.items()], fprs)
    runs = pd.DataFrame(settings, columns=names).astype({"positive": "Int64"}).join(outcomes)
    named = runs.caveat.astype("string").str.extract(r"positive class \((\d+)\)")[0]  # if older
    runs["positive"] = runs.positive.fillna(
        named.astype("Int64").fillna(runs.dataset.map(POSITIVE_CLASS))
    )
    return runs.assign(record=[*map(str, found)]).sort_values(_FIRST, ignore_index=True)


def run_table(
    runs: Iterable[tuple[dict[str, Any], Ranks | None]], fprs: Sequence[float]
) -> pd.DataFrame:
    """What each run measured, from its facts and ranks. A run without facts gets an empty row."""
    rows = [
        facts
        | (facts.get("timings") or {})
        | measure(ranks, fprs)
        | {"failed": has_failed(facts, ranks)}
        for facts, ranks in runs
    ]
    numbers = [*measure(None, fprs), "seconds_per_epoch"]
    table = pd.DataFrame(rows, columns=["status", "failed", *numbers, *_PROVENANCE])
    return table.astype(dict.fromkeys(numbers, float) | {"failed": bool})


def read_ranks(record: Path, facts: dict[str, Any]) -> Ranks | None:
    """None for a run that diverged, since it has no usable scores."""
    if facts["status"] == "diverged":
        return None
    if stored := facts.get("ranks"):  # of a bundled record, as `stored_ranks` wrote them
        not_below = np.cumsum(stored["steps"])
        return Ranks(not_below - stored["ties"], not_below, stored["negatives"])
    arrays = read_scores(record)
    return Ranks.of(arrays["labels"], arrays["scores"])


def stored_ranks(ranks: Ranks) -> dict[str, Any]:
    """Sorted, and as the steps from each to the next, since small numbers pack well."""
    order = ranks.not_below.argsort(kind="stable")
    steps, ties = np.diff(ranks.not_below[order], prepend=0), (ranks.not_below - ranks.above)[order]
    return {"steps": steps.tolist(), "ties": ties.tolist(), "negatives": ranks.negatives}


def measure(ranks: Ranks | None, fprs: Sequence[float] = ()) -> dict[str, float]:
    """A metric is NaN without ranks, or if the test set has too few negatives for it."""
    levels = [*PAPER_LEVELS, *fprs]
    found = dict.fromkeys([*map(tpr_column, levels), PARTIAL_AUC, "auc"], math.nan)
    if ranks:
        for level in levels:
            if allowed := false_positives(ranks.negatives, level):
                found[tpr_column(level)] = ranks.tpr(allowed)
        if false_positives(ranks.negatives, PARTIAL_AUC_FPR):
            found[PARTIAL_AUC] = ranks.partial_auc(PARTIAL_AUC_FPR)
        found["auc"] = ranks.auc()
    return found


def has_failed(facts: dict[str, Any], ranks: Ranks | None) -> bool:
    """Whether a run diverged, collapsed, or ranks no better than chance, overall or at the top."""
    if not ranks or facts["status"] != "ok":
        return bool(facts)
    found, pairs = measure(ranks), ranks.positives * ranks.negatives
    chance_error = math.sqrt((ranks.positives + ranks.negatives + 1) / (12 * pairs))
    return found["auc"] < 0.5 + 3 * chance_error < 1 or found[PARTIAL_AUC] <= PARTIAL_AUC_FPR / 2


def tpr_column(level: Level) -> str:
    return f"tpr_at_{level}" if isinstance(level, str) else f"tpr_at_{level:g}"


def false_positives(negatives: int, level: Level) -> int | None:
    """How many the level allows, or None if so few negatives cannot measure it."""
    allowed = 1 if isinstance(level, str) else allowed_false_positives(negatives, level)
    return allowed if 0 < allowed < negatives else None


def _records_under(root: Path) -> list[Path]:
    # A record that is being replaced holds its successor in a hidden folder.
    found = {path.parent for path in root.rglob(FACTS) if not path.parent.name.startswith(".")}
    for path in root.rglob("manifest.json"):  # it may name bundled records, or another preset's
        named = (path.parent / entry["record"] for entry in read_versioned(path, 1)["entries"])
        found |= {Path(normpath(record)) for record in named}
    return sorted(found)
