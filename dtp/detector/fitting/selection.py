"""Which model to keep: the first, unless the validation rows clearly favour another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtp import metrics
from dtp.detector.fitting.groups import Mask
from dtp.losses.health import diagnose
from dtp.records.records import Arrays

#: A comparison that rests on fewer of the top negatives than this is mostly noise.
FEWEST_DECIDING_NEGATIVES = 10
RESAMPLES = 400


class Candidate(NamedTuple):
    method: str
    weights: Arrays
    scores: NDArray[Any]  # of the validation rows; NaN if it diverged


class MethodSelector:
    """Compares the partial AUC up to `reach` budgets. A lead must hold in a share of resamples."""

    def __init__(self, positive: Mask, fpr: float, reach: float = 2, clear: float = 0.975) -> None:
        self._positive, self._fpr, self._clear = positive, fpr, clear
        fewest = FEWEST_DECIDING_NEGATIVES / max(1, int((~positive).sum()))
        self._deciding_fpr = min(1.0, max(reach * fpr, fewest))

    def choose(self, candidates: Sequence[Candidate]) -> tuple[Candidate, dict[str, Any]]:
        """The one to keep, and the report of the comparison."""
        first, *others = candidates
        best = max([first, *(c for c in others if self._leads(c, first))], key=self.sort_key)
        if not np.isfinite(best.scores).all():
            raise FloatingPointError(f"training with {best.method} diverged; try another seed")
        return best, {
            "method": best.method,
            "comparison": [self._measure(candidate) for candidate in candidates],
            "deciding_fpr": self._deciding_fpr,
        }

    def sort_key(self, candidate: Candidate) -> tuple[bool, bool, float, float]:
        status, top, auc = map(self._measure(candidate).get, ("status", "partial_auc", "auc"))
        return status != "diverged", status == "ok", round(top or 0.0, 9), auc or 0.0

    def _measure(self, candidate: Candidate) -> dict[str, Any]:
        """The rates are None if it diverged, or if the validation rows lack a class."""
        labels, scores = self._positive, candidate.scores
        finite = np.isfinite(scores).all()
        known = finite and labels.any() and not labels.all()
        return {
            "method": candidate.method,
            "status": diagnose(scores) if known or not finite else "ok",
            "partial_auc": self._partial_auc(candidate, slice(None)) if known else None,
            "tpr_at_fpr": metrics.tpr_at_fpr(labels, scores, self._fpr) if known else None,
            "auc": metrics.auc(labels, scores) if known else None,
        }

    def _leads(self, other: Candidate, first: Candidate) -> bool:
        """Whether a lead survives a paired bootstrap of each class of the validation rows."""
        if self.sort_key(other) <= self.sort_key(first):
            return False
        if self._measure(first)["status"] != "ok":
            return True
        classes = np.flatnonzero(self._positive), np.flatnonzero(~self._positive)
        random, failures = np.random.default_rng(0), 0
        for _ in range(RESAMPLES):
            rows = np.concatenate([random.choice(of_class, len(of_class)) for of_class in classes])
            failures += self._partial_auc(other, rows) <= self._partial_auc(first, rows)
            if failures > (1 - self._clear) * RESAMPLES:
                return False
        return True

    def _partial_auc(self, candidate: Candidate, rows: Any) -> float:
        return metrics.partial_auc(self._positive[rows], candidate.scores[rows], self._deciding_fpr)
