"""The paper's claims about the bias of the sampled threshold and gradient."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dtp.metrics import Vector
from figures import paper
from figures.claims.verdicts import BELOW_ZERO, LEVEL, Claim
from figures.results import Entry, Results
from figures.stats.intervals import difference_of_series, share_interval

_TOPIC = "The sampled gradient"


def probed(entries: Sequence[Entry], key: str) -> Vector:
    """One quantity at each probe where it is defined."""
    values = [probe[key] for entry in entries for probe in entry.facts.get("probes", [])]
    return np.array([value for value in values if value is not None], dtype=float)


def claims(results: Results) -> Iterator[Claim]:
    yield from _delayed_sample(results)
    yield _larger_batches(results)


def _delayed_sample(results: Results) -> Iterator[Claim]:
    entries = results.of_first_dataset("tracking")
    dataset = entries[0].dataset if entries else paper.TRACKING_DATASET
    delayed, basic = ([e for e in entries if e.method == m] for m in ("deeptoppush", "patmat_np"))
    broken = [entry.status for entry in entries if entry.record and entry.status != "ok"]
    stated = partial(
        Claim,
        _TOPIC,
        dataset,
        family=2,  # the two differences
        too_little=f"a run {broken[0]}" if broken else "",
    )

    statement = "With the delayed sample, the sampled threshold is more often the true one"
    claim = stated(statement, entries, "points", float(np.subtract(*paper.TRUE_THRESHOLD_SHARES)))
    claim = replace(claim, about=("is_true",))
    yield _difference(claim, probed(delayed, "is_true"), probed(basic, "is_true"), 1)

    statement = "With the delayed sample, the angle to the true gradient is smaller"
    claim = stated(
        statement, entries, "degrees", float(np.subtract(*paper.MEAN_ANGLES)), BELOW_ZERO
    )
    yield _difference(claim, probed(delayed, "angle"), probed(basic, "angle"), 180)

    claim = stated("DeepTopPush's angle is under 90° at every probe", delayed, "share", 1.0)
    if len(angles := probed(delayed, "angle")):
        under = int((angles < 90).sum())
        claim = replace(
            claim,
            ours=under / len(angles),
            shown_interval=share_interval(under, len(angles), LEVEL),
            settled=None if claim.too_little else under == len(angles),
            remark=f"{under} of {len(angles)} probes; the largest angle is {angles.max():.1f}°",
        )
    yield claim


def _difference(claim: Claim, delayed: Vector, basic: Vector, span: float) -> Claim:
    if not (probes := min(len(delayed), len(basic))):
        return claim
    floor = (claim.unit == "points") / probes  # a share that never varies is known to one probe
    show = "{:.1%}".format if claim.unit == "points" else "{:.1f}°".format
    return replace(
        claim,
        ours=float(delayed.mean() - basic.mean()),
        estimate=difference_of_series(delayed, basic, floor, (-span, span)) if probes > 1 else None,
        too_little=claim.too_little or "one probe gives no interval" * (probes == 1),
        remark=f"{show(delayed.mean())} with it and {show(basic.mean())} without",
    )


def _larger_batches(results: Results) -> Claim:
    entries = results.of("bias")
    dataset = entries[0].dataset if entries else "fashion_mnist"
    statement = "Larger batches reduce the gradient's bias"
    claim = Claim(_TOPIC, dataset, statement, entries, "ratio")
    measured = [m for entry in entries[:1] for m in entry.facts.get("measurements", [])]
    biases = {
        m["batch_size"]: m["gradient_bias"] for m in measured if m["gradient_bias"] is not None
    }
    if len(biases) < 2 or not biases[min(biases)]:
        return replace(claim, remark="it needs a bias at two batch sizes" if measured else "")
    small, large = min(biases), max(biases)
    ratio = biases[large] / biases[small]
    return replace(
        claim,
        ours=ratio,
        settled=ratio < 1,
        remark=f"the bias at batch {large:,} over that at batch {small:,}: exact at these weights",
    )
