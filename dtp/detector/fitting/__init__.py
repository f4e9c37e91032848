"""From labelled rows to a model with a threshold: what `dtp fit` and the classifier share."""

from dataclasses import dataclass

#: The first is kept unless another has a clear lead.
METHODS = ("cross_entropy", "patmat_np", "deeptoppush")


@dataclass(frozen=True)
class Options:
    method: str  # or "best"
    fpr: float
    seed: int
    epochs: int | None
    progress: bool = True
