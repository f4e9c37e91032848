"""Finished runs as one table. It needs no torch."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtp import metrics
from dtp.records.files import read_versioned
from dtp.records.records import FACTS, read_facts, read_scores

PARTIAL_AUC_FPR = 0.01
_PARTIAL_AUC = f"pauc_{PARTIAL_AUC_FPR}"
_FIRST = ["dataset", "method", "seed"]
_PROVENANCE = ["caveat", "data_hash", "code_hash", "commit"]


def load_runs(folder: str | PathLike[str], fprs: Sequence[float] = ()) -> pd.DataFrame:
    """A row for each finished run under `folder`: its settings, its test metrics and its record.

    Each rate in `fprs` adds a column of the tpr there, beside `tpr_at_0.01`.
    """
    root = Path(folder)
    records = _records_under(root)
    if not records and not (root / "records").is_dir():
        raise FileNotFoundError(
            f"there are no records under {root}; give the results folder itself, which holds "
            "records/, or a folder under published/"
        )
    rates = {f"tpr_at_{fpr:g}": fpr for fpr in (PARTIAL_AUC_FPR, *fprs)}
    settings, found = [], []
    for record in records:
        if (facts := read_facts(record))["kind"] == "run":
            settings.append(facts["settings"])
            found.append(
                {"status": facts["status"], "record": str(record)}
                | ({} if facts["status"] == "diverged" else _test_metrics(record, rates))
                | {"seconds_per_epoch": (facts.get("timings") or {}).get("seconds_per_epoch")}
                | {name: facts.get(name) for name in _PROVENANCE}
            )
    names = list(dict.fromkeys([*_FIRST, *(name for each in settings for name in each)]))
    numbers = ["tpr_at_top", *rates, _PARTIAL_AUC, "auc", "seconds_per_epoch"]
    columns = ["status", *numbers, *_PROVENANCE, "record"]
    outcomes = pd.DataFrame(found, columns=columns).astype(dict.fromkeys(numbers, float))
    runs = pd.concat([pd.DataFrame(settings, columns=names), outcomes], axis=1)
    return runs.sort_values(_FIRST, ignore_index=True)


def _records_under(root: Path) -> list[Path]:
    if (manifest := root / "manifest.json").exists():  # it may name another preset's records
        return sorted(root / entry["record"] for entry in read_versioned(manifest, 1)["entries"])
    # A record that is being replaced holds its successor in a hidden folder.
    return [p.parent for p in sorted(root.rglob(FACTS)) if not p.parent.name.startswith(".")]


def _test_metrics(record: Path, rates: dict[str, float]) -> dict[str, Any]:
    """Without those that the test set has too few negatives to measure."""
    arrays = read_scores(record)
    labels, scores = arrays["labels"], arrays["scores"]
    tprs = metrics.roc_curve(labels, scores)[1]
    negatives = len(tprs) - 1
    allowed = {name: metrics.allowed_false_positives(negatives, f) for name, f in rates.items()}
    allowed["tpr_at_top"] = 1
    found = {name: tprs[k] if 0 < k < negatives else np.nan for name, k in allowed.items()}
    if metrics.allowed_false_positives(negatives, PARTIAL_AUC_FPR):
        area = metrics.partial_auc(labels, scores, PARTIAL_AUC_FPR)
        found[_PARTIAL_AUC] = area
    return found | {"auc": metrics.auc(labels, scores)}
