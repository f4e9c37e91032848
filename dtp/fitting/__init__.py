"""From labelled rows to a model with a threshold: what `dtp fit` and the classifier share."""

#: Of equally good methods, the first is kept.
METHODS = ("cross_entropy", "patmat_np", "deeptoppush")
