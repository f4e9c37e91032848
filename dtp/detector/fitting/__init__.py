"""From labelled rows to a model with a threshold: what `dtp fit` and the classifier share."""

#: The first is kept unless another has a clear lead.
METHODS = ("cross_entropy", "patmat_np", "deeptoppush")
